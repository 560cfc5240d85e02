import { describe, expect, test } from "vitest";
import { statusToken } from "../../src/engine/runs/status-token.ts";
import { TOPICS } from "../../src/model/views/server.ts";
import { ENGINES } from "../support/databases.ts";
import { openApi, peerOf, reading } from "../support/http-api.ts";
import { gate } from "../support/scheduler.ts";

describe.each(ENGINES)("on %s", (kind) => {
  test("the stream tells of edits, and of a run starting and ending, on any instance", async () => {
    const api = await openApi(kind);
    const { scheduler } = api;
    const held = gate();
    scheduler.script("held", held.run);
    await scheduler.enqueue({ script_id: "held", start_at: "2027-01-15T11:01:00Z" });
    await scheduler.clock.settle();
    const other = await peerOf(api);
    const response = await other.open("GET /stream");
    expect(response.headers.get("content-type")).toContain("text/event-stream");
    const seen = reading(response);
    await expect.poll(() => seen.text).toContain(`data: ${JSON.stringify({ changed: TOPICS })}\n\n`);

    const tells = async (topic: string, act: () => unknown) => {
      seen.text = "";
      await act();
      await expect.poll(() => seen.text).toContain(topic);
    };
    await tells("schedules", () => api.ok("POST /schedules", { name: "n", script_id: "job", cron: "@daily" }));
    await tells("runs", () => scheduler.clock.advance("1m", { wait: false }));
    await tells("runs", async () => {
      held.open();
      await scheduler.clock.settle();
    });
    await tells("scripts", () => api.ok("POST /scripts", { id: "new", type: "shell", command: "true" }));
    await tells("changes", () => api.ok("POST /roles", { name: "new", permissions: ["view"] }));
  });

  test("a followed log arrives as it is written, and ends with the run", async () => {
    const api = await openApi(kind);
    const { scheduler } = api;
    const held = gate();
    scheduler.script("talk", async (context) => {
      context.log("один");
      await held.run(context);
      context.log("two");
    });
    const run = await api.ok("POST /runs", { script_id: "talk" });
    const seen = reading(await api.open(`GET /runs/${run.id}/log?follow`));
    await scheduler.clock.advance("5s", { wait: false });
    await expect.poll(() => seen).toEqual({ text: "один\n", state: "open" });
    held.open();
    await scheduler.clock.settle();
    await expect.poll(() => seen).toEqual({ text: "один\ntwo\n", state: "ended" });
    expect(await api.outcome("GET /runs/999/log?follow")).toBe("404 not_found");
  });

  test("a status report needs the attempt's own token", async () => {
    const api = await openApi(kind);
    const { engine, clock } = api.scheduler;
    const [run, other] = await api.scheduler.enqueue([{ script_id: "job" }, { script_id: "job" }]);
    await clock.settle();
    const service = api.bearing(statusToken(engine.cluster.signing_key, String(run?.uuid), 1, clock.now()));
    const report = { status: "error", message: "It bounced." };
    expect(await api.outcome(`POST /runs/${run?.id}/status`, report)).toBe("401 unauthorized");
    expect(await service.outcome(`POST /runs/${other?.id}/status`, report)).toBe("401 unauthorized");
    expect(await service.outcome(`GET /runs/${run?.id}`)).toBe("401 unauthorized");
    expect(await service.ok(`POST /runs/${run?.uuid}/status`, report)).toEqual({ status: "error", counted: true });
  });
});

test("streams break off when their reader loses access, and when the server closes", async () => {
  const api = await openApi("sqlite");
  const run = await api.ok("POST /runs", { script_id: "job", start_at: "2030-01-01T00:00:00Z" });
  const lines = ["GET /stream", `GET /runs/${run.id}/log?follow`];
  const viewer = await api.holding("view");
  const revoked = await Promise.all(lines.map(async (line) => reading(await viewer.open(line))));
  const kept = await Promise.all(lines.map(async (line) => reading(await api.open(line))));
  const states = () => [...revoked, ...kept].map((seen) => seen.state);

  await api.ok("DELETE /tokens/test");
  await expect.poll(states).toEqual(["broken", "broken", "open", "open"]);
  await api.close();
  await expect.poll(states).toEqual(["broken", "broken", "broken", "broken"]);
});
