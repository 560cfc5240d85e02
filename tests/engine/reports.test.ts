import { describe, expect, test } from "vitest";
import { reportStatus } from "../../src/service/runs/status-reports.ts";
import { setEnv } from "../executors/harness.ts";
import { ENGINES } from "../support/databases.ts";
import { startHttp } from "../support/http.ts";
import { openScheduler } from "../support/scheduler.ts";

const OPTIONS = { public_url: "https://jobs.example.com/tickwell/" };

describe.each(ENGINES)("status reported later on %s", (kind) => {
  async function calling(script = {}, answer = (response) => response.writeHead(202).end()) {
    const service = await startHttp(answer);
    const s = await openScheduler(kind, { ...OPTIONS, concurrency: 1 });
    await s.scripts.create({ id: "call", type: "http", url: service.url, async: true, ...script });
    await s.schedule({ key: "job", script_id: "call", cron: "0 0 1 1 *" });
    await s.start();
    await s.schedules.run("job");
    const report = (body, call = 0, to = s) => {
      const { headers } = service.requests[call];
      return reportStatus(to, String(headers["idempotency-key"]), String(headers["tickwell-status-token"]), body);
    };
    const late = async () => (await s.schedules.events("job")).items.filter((event) => event.type === "late_result");
    return { s, service, report, late };
  }

  test("an awaiting run holds no slot, outlasts a restart, and ends on the report", async () => {
    const { s, service, report } = await calling();
    await s.clock.settle();
    const { uuid, status } = await s.runs.get(1);
    expect([status, s.engine.worker.free("jobs")]).toEqual(["awaiting", 1]);
    expect(service.requests[0].headers["tickwell-status-url"]).toBe(
      `https://jobs.example.com/tickwell/api/v1/runs/${uuid}/status`,
    );
    expect((await s.schedules.run("job")).reason).toBe("overlap");
    await s.stop();

    const next = await s.another();
    await next.start();
    await next.clock.advance("1h");
    await report({ status: "Processing" }, 0, next);
    expect(await next.runs.get(1)).toMatchObject({ status: "awaiting", reported_status: "Processing" });
    for (const _ of [1, 2]) await report({ status: "SUCCESS", result: { rows: 3 } }, 0, next);
    expect(await next.runs.get(1)).toMatchObject({ status: "success", result: { rows: 3 }, duration_ms: 3_600_000 });
  });

  test("a report may arrive before the HTTP answer", async () => {
    const responses = [];
    const { s, report } = await calling({}, (response) => responses.push(response));
    await expect.poll(() => responses.length).toBe(1);
    await report({ status: "error", message: "no stock" });
    responses[0].writeHead(202).end();
    await s.clock.settle();
    expect(await s.runs.get(1)).toMatchObject({ status: "error", failure_class: "unknown", error: "no stock" });
  });

  test("error turns a successful run into a failure, which its policy retries", async () => {
    const { s, report } = await calling({ async: false, retry_limit: 1 });
    await s.clock.settle();
    expect((await s.runs.get(1)).status).toBe("success");
    for (const _ of [1, 2]) await report({ status: "error" });
    await s.clock.advance("5m");
    expect((await s.runs.get(1)).attempts.map((attempt) => attempt.status)).toEqual(["error", "success"]);
  });

  test("a late error is not retried once its dedupe key has been enqueued again", async () => {
    const { s, report } = await calling({ async: false, retry_limit: 1 });
    await s.clock.settle();
    const job = { script_id: "call", dedupe_key: "k" };
    const first = await s.enqueue(job);
    await s.clock.settle();
    const second = await s.enqueue({ ...job, start_at: "2027-02-01T00:00:00Z" });
    expect(await report({ status: "error" }, 1)).toEqual({ status: "error", counted: true });
    expect([(await s.runs.get(first.id)).status, (await s.runs.get(second.id)).status]).toEqual(["error", "queued"]);
  });

  test("retry_on_statuses and a script's own words", async () => {
    const script = { retry_on: ["transient"], retry_on_statuses: ["Busy"], success_statuses: ["done"] };
    const { s, report, late } = await calling(script);
    await s.clock.settle();
    await report({ status: "BUSY" });
    await s.clock.advance("1m");
    expect(await report({ status: "success" }, 0)).toEqual({ status: "awaiting", counted: false });
    await report({ status: "Done" }, 1);
    expect((await s.runs.get(1)).attempts).toMatchObject([
      { status: "error", reported_status: "BUSY" },
      { status: "success" },
    ]);
    expect(await late()).toHaveLength(1);
  });

  test("with no timeout it waits a day, and a late success still ends it and drops the retry", async () => {
    const { s, report } = await calling({ retry_limit: 1 });
    await s.clock.advance("1d");
    expect(await s.runs.get(1)).toMatchObject({ status: "retrying", failure_class: "timeout" });
    await report({ status: "success" });
    await s.clock.advance("1h");
    expect(await s.runs.get(1)).toMatchObject({
      status: "success",
      failure_class: null,
      attempts: [{ status: "success" }],
    });
  });

  test("a report is masked and capped like any outcome, and may have nulls", async () => {
    setEnv({ TICKWELL_SECRET_A: "first-secret", "TICKWELL_SECRET_b-c": "second-secret" });
    const headers = { a: "${{ secrets.A }}", b: '${{ secrets["b-c"] }}' };
    const { s, service, report } = await calling({ headers, description: "Not secrets.UNSET" });
    await s.clock.settle();
    const token = service.requests[0].headers["tickwell-status-token"];
    await report({ status: "error", message: `Bad key first-secret, ${token}`, result: { key: "second-secret" } });
    expect(await s.runs.get(1)).toMatchObject({ error: "Bad key ***, ***", result: { key: "***" } });
    await report({ status: "success", message: null, result: "x".repeat(70_000) });
    expect(await s.runs.get(1)).toMatchObject({ status: "success", result: { truncated: true } });
  });

  test("a report on a cancelled run changes nothing", async () => {
    const { s, report, late } = await calling();
    await s.clock.settle();
    await s.runs.cancel(1);
    await report({ status: "success" });
    expect((await s.runs.get(1)).status).toBe("cancelled");
    expect(await late()).toMatchObject([{ run_id: 1 }]);
  });

  test("a token is good for its own run, for seven days", async () => {
    const { s, service, report } = await calling({ timeout_seconds: 60 });
    await s.clock.advance("2m");
    expect((await s.runs.get(1)).status).toBe("timeout");
    const other = await s.schedules.run("job");
    await s.clock.settle();
    const token = String(service.requests[0].headers["tickwell-status-token"]);
    for (const [run, given] of [
      [other.uuid, token],
      [1, token.replace(/^1/, "2")],
      [1, ""],
      [999, token],
    ])
      await expect(reportStatus(s, run, String(given), { status: "success" })).rejects.toMatchObject({
        kind: "unauthorized",
      });
    await s.clock.advance("7d");
    await expect(report({ status: "success" })).rejects.toMatchObject({ kind: "unauthorized" });
  });

  test("a success reported by one step's service hides no later step's failure", async () => {
    const s = await openScheduler(kind, OPTIONS);
    const report = ({ headers }) => reportStatus(s, 1, headers["tickwell-status-token"], { status: "success" });
    const service = await startHttp((response, request) => report(request).then(() => response.end()));
    s.script("fails", () => Promise.reject(new Error("x")));
    await s.scripts.create({ id: "call", type: "http", url: service.url });
    await s.scripts.create({ id: "both", type: "steps", steps: [{ run: "call" }, { run: "fails" }] });
    await s.start();
    await s.enqueue({ script_id: "both" });
    await s.clock.settle();
    await report(service.requests[0]);
    expect(await s.runs.get(1)).toMatchObject({ status: "error", reported_status: "success" });
  });

  test("async needs public_url", async () => {
    const s = await openScheduler(kind);
    await expect(
      s.scripts.create({ id: "call", type: "http", url: "http://127.0.0.1:1", async: true }),
    ).rejects.toThrow(/public_url.*restart/);
  });
});
