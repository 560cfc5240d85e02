import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { TickwellError, TransientError } from "../../src/index.ts";
import { LIVE_STATUSES } from "../../src/model/runs/run.ts";
import { reportStatus } from "../../src/service/runs/status-reports.ts";
import { startHttp } from "../support/http.ts";
import { everyItem } from "../support/pages.ts";
import { HANGING, type Opened, openScheduler } from "../support/scheduler.ts";

// Random lives of a scheduler, held against the six promises. The simulator plays far more of them, but only on SQLite.

const PERIOD = 20_000;
const KEYS = ["s0", "s1", "s2", "s3"];

const fields = fc.record({
  overlap_policy: fc.constantFrom("skip", "queue", "cancel_previous", "allow"),
  missed_policy: fc.constantFrom("skip", "last", "all"),
  missed_limit: fc.constant(3),
  queue_limit: fc.integer({ min: 1, max: 3 }),
  retry_limit: fc.constantFrom(null, 2),
  timeout_seconds: fc.constantFrom(null, 25),
  jitter_seconds: fc.constantFrom(0, 15),
  start_deadline_seconds: fc.constantFrom(null, null, 30),
  group: fc.constantFrom(null, null, "g"),
});
const which = fc.nat(1000);
const action = fc.oneof(
  { weight: 6, arbitrary: fc.tuple(fc.constant("advance"), fc.integer({ min: 1, max: 30_000 })) },
  { weight: 5, arbitrary: fc.tuple(fc.constantFrom("succeed", "fail"), which) },
  {
    weight: 5,
    arbitrary: fc.tuple(
      fc.constantFrom("cancel", "report", "pause", "resume", "resume", "run", "retry", "edit"),
      which,
    ),
  },
  { weight: 1, arbitrary: fc.tuple(fc.constantFrom("restart", "crash"), fc.integer({ min: 0, max: 150_000 })) },
);
const life = fc.tuple(
  fc.array(fields, { minLength: 4, maxLength: 4 }),
  fc.array(action, { minLength: 70, maxLength: 70 }),
);

describe("the promises on postgres", () => {
  test.each(fc.sample(life, { seed: 2027, numRuns: 3 }).map((each, index) => [index, ...each]))(
    "hold through life %i",
    async (_, definitions, actions) => {
      const service = await startHttp((response) => response.writeHead(202).end());
      const executing = new Set();
      const started = [];
      const violations = [];
      let s: Opened = await openScheduler("postgres", { concurrency: 3, public_url: "http://127.0.0.1" });
      let calm = false;

      const job = ({ run_id, attempt, schedule_key, due_at, signal }) =>
        new Promise((resolve, reject) => {
          const call = {
            run_id,
            schedule_key,
            end: (error?) => executing.delete(call) && (error ? reject(error) : resolve(null)),
          };
          if (s.clock.now() < Date.parse(due_at)) violations.push(`early: ${schedule_key} ${due_at}`);
          const allowed = definitions[KEYS.indexOf(schedule_key)].overlap_policy === "allow";
          if (!allowed && [...executing].some((other) => other.schedule_key === schedule_key))
            violations.push(`overlap: ${schedule_key} ${due_at}`);
          started.push(`${run_id} ${attempt}`);
          executing.add(call);
          signal.addEventListener("abort", () => call.end());
          if (calm) call.end();
        });
      const boot = async (predecessor?) => {
        s.script("job", job);
        await s.engine.start(predecessor);
      };

      await s.scripts.create({ id: "call", type: "http", url: service.url, async: true, timeout_seconds: 60 });
      await s.schedule(
        KEYS.map((key, index) => ({
          key,
          script_id: index === 3 ? "call" : "job",
          every: "20s",
          ...definitions[index],
        })),
      );
      await boot();

      // The model: which ticks each schedule owes an account of.
      const owed = new Map(KEYS.map((key) => [key, []]));
      const paused = new Set();
      const acknowledged = [];
      const pass = async (ms, move) => {
        const from = s.clock.now();
        await move();
        for (let tick = (Math.floor(from / PERIOD) + 1) * PERIOD; tick <= from + ms; tick += PERIOD)
          for (const key of KEYS) if (!paused.has(key)) owed.get(key).push(tick);
      };
      const pick = (list, n) => [...list][n % [...list].length];

      async function perform(name, n) {
        const key = KEYS[n % KEYS.length];
        if (name === "advance") await pass(n, () => s.clock.advance(n, HANGING));
        if (name === "succeed" || name === "fail") pick(executing, n)?.end(name === "fail" && new TransientError("no"));
        if (name === "pause") paused.add((await s.schedules.pause(key)).key);
        if (name === "resume") paused.delete((await s.schedules.resume(key)).key);
        if (name === "edit") await s.schedules.update(key, { comment: String(n) });
        if (name === "run") acknowledged.push((await s.schedules.run(key)).uuid);
        if (name === "retry") await s.runs.retry(pick(await s.history({ status: "error,cancelled" }), n)?.id ?? 0);
        if (name === "cancel") {
          const { id, uuid } = await s.runs.cancel(pick(await s.history({ status: [...LIVE_STATUSES] }), n)?.id ?? 0);
          await s.settle();
          if ([...executing].some((call) => call.run_id === uuid)) violations.push(`not stopped: ${id}`);
        }
        if (name === "report" && service.requests.length > 0) {
          const { headers } = pick(service.requests.slice(-3), n);
          const status = ["success", "error", "working"][n % 3];
          await reportStatus(s, headers["idempotency-key"], headers["tickwell-status-token"], { status });
        }
        if (name === "restart" || name === "crash") {
          await (name === "crash" ? s.crash() : s.stop());
          executing.clear();
          await pass(n, () => s.clock.jump(n));
          const { token } = s.engine.worker.lease;
          s = await s.another();
          await boot(token);
        }
      }
      for (const [name, n] of actions) {
        await perform(name, n).catch((error) => {
          if (!(error instanceof TickwellError && ["conflict", "not_found"].includes(error.kind))) throw error;
        });
        await s.settle();
      }

      // Left alone, everything must come to an end.
      calm = true;
      for (const call of [...executing]) call.end();
      for (const key of KEYS) await s.schedules.pause(key);
      await s.clock.advance("1h");

      const runs = await everyItem(s.runs.list);
      expect(violations).toEqual([]);
      expect(runs.filter((run) => run.ended_at === null)).toEqual([]);
      expect(new Set(started).size).toBe(started.length);
      expect(runs.map((run) => run.uuid)).toEqual(expect.arrayContaining(acknowledged));
      const recorded = runs.flatMap((run) => run.attempts.map((attempt) => `${run.uuid} ${attempt.number}`));
      expect(recorded).toEqual(expect.arrayContaining(started));
      for (const key of KEYS) {
        const ticks = runs
          .filter((run) => run.schedule_key === key && run.trigger !== "manual")
          .map((run) => Date.parse(run.due_at));
        for (const event of await everyItem((page) => s.schedules.events(key, page)))
          if (event.type === "missed")
            ticks.push(...Array.from({ length: event.count }, (_, n) => Date.parse(event.due_at) + n * PERIOD));
        expect(ticks.sort((a, b) => a - b)).toEqual(owed.get(key));
      }
      expect(started.length).toBeGreaterThan(5);
    },
  );
});
