import type { Execution } from "../machine/jobs.ts";
import { at, during, groupBy, type Outcome, type Run } from "./outcome.ts";

/** Whether each attempt of the run is one piece of work, as a function or a command is. */
export const isPlain = (run: Run) => /^(fn|cmd)|inline/.test(run.script_id);

const endOf = ({ ended }: Execution) => ended ?? Infinity;

/** Whether the manual lets this work go on after its run has been given up. */
function mayLinger(outcome: Outcome, execution: Execution): boolean {
  const { kind, params, process, began } = execution;
  const life = outcome.lives.get(String(execution.key));
  const pinned = life?.eras.some(({ is }) => is.instance || is.run_on === "each");
  if (kind === "call" || (kind === "function" && params.stubborn) || outcome.forgotten(began, endOf(execution)))
    return true;
  return outcome.troubled(began, endOf(execution), (trouble) => {
    return pinned || (kind === "function" && trouble.kind === "stall" && trouble.host === process.computer);
  });
}

/** The first execution that began while `most` of the others were still going, and one of those. */
export function firstTooMany(outcome: Outcome, executions: Execution[], most: number, bound = (_a, _b) => true) {
  let going: Execution[] = [];
  for (const each of executions.toSorted((a, b) => a.result.execution - b.result.execution)) {
    going = going.filter((other) => endOf(other) > each.began && !mayLinger(outcome, other));
    const beside = going.filter((other) => bound(other, each));
    if (beside.length >= most && !outcome.forgotten(each.began)) return [each, beside[0]];
    going.push(each);
  }
  return [];
}

function judgeStarts(outcome: Outcome, run: Run): void {
  const { executions, life } = run;
  // An external job may ping a little before its tick, and its followers then go on.
  const follows_ping = run.flow_id && outcome.by_id.get(run.flow_id)?.life?.view.external;
  // The database may have forgotten the job that replaced this one, and was due earlier.
  const due = outcome.forgotten(executions[0].began) ? executions[0].due_at : run.due;
  if (executions[0].began < due && !follows_ping) outcome.object("not early", run, "it started before it was due.");
  const kept = executions.filter((each) => !outcome.forgotten(each.began - 1000, each.began));
  if (kept.length < 2 || !isPlain(run)) return;
  // An idempotent script's attempt is handed back at a clean stop, and a breaker's probe spends none.
  const repeats = /again|guarded/.test(run.script_id);
  for (const same of groupBy(kept, (each) => each.attempt).values())
    if (same.slice(0, -1).some((each) => !repeats || (each.outcome === "success" && !run.script_id.includes("again"))))
      outcome.object("not twice", run, `attempt ${same[0].attempt} started twice.`);
  const policy = life && during(life, run.created, run.ended).some(({ is }) => is.retry_limit);
  // An alert is retried by default.
  if (!repeats && !policy && run.trigger !== "alert" && !outcome.retried(run))
    outcome.object("not twice", run, "nothing allowed a second attempt.");
}

function judgeRecord(outcome: Outcome, run: Run): void {
  const { executions, status } = run;
  const last = executions.at(-1);
  if (outcome.forgotten(run.created, run.ended) || (last && outcome.forgotten(last.began))) return;
  if (last && last.attempt > run.attempt && !/again|guarded/.test(run.script_id))
    outcome.object("true history", run, `attempt ${last.attempt} ran, and is not in its history.`);
  const returned = last?.params.silent ? undefined : last?.result.execution;
  if (status === "success" && (last?.outcome !== "success" || returned !== run.result?.execution))
    outcome.object("true history", run, "it is a success, and its work was not.");
  // Only its flow can put a follower's success out of date.
  if (status !== "success" && run.attempts.at(-1)?.status === "success" && run.trigger !== "after")
    outcome.object("true history", run, `its last attempt succeeded, and it is ${status}.`);
  if (
    ["unknown", "permanent", "transient"].includes(run.failure_class) &&
    last?.attempt === run.attempt &&
    last.outcome === "success"
  )
    outcome.object("true history", run, `its work succeeded, and it failed: ${run.error}`);
  if (
    (status === "cancelled" || status === "timeout") &&
    last &&
    endOf(last) > run.ended + 20 &&
    !mayLinger(outcome, last)
  )
    outcome.object("stopped", run, `its work went on after it was ${status}.`);
  for (const attempt of run.attempts.filter(({ failure_class }) => failure_class === "lost")) {
    const kept = executions.some((each) => each.attempt === attempt.number && each.process.name.endsWith("keeper"));
    const excuses = ({ kind }) => kind !== "clone" && kind !== "drain" && !(kept && kind === "deploy");
    if (!outcome.troubled(at(attempt.started_at), at(attempt.ended_at), excuses))
      outcome.object("not lost", run, `no fault excuses this: ${attempt.error}`);
  }
}

/** Ticks go on coming, and may take all of a rate: three starts in two seconds. Between two of them, there is room. */
function isOutOfRate(outcome: Outcome, run: Run): boolean {
  const { runs, end } = outcome;
  const { script_id, waiting_for, life } = run;
  // The run whose turn it is may wait for the rate, or may have just got its share.
  const is_behind =
    waiting_for === "turn" && life?.runs.some((each) => each.ended > end && each.waiting_for !== "turn");
  if (!(is_behind || waiting_for === "slot") || !script_id.endsWith("-rated")) return waiting_for === "rate_limit";
  const others = runs.filter((each) => each.script_id === script_id).flatMap((each) => each.executions);
  return others.filter(({ began }) => began > end - 5000 && began <= end).length >= 6;
}

/** Holds the jobs' own ledger against the history. */
export function judgeExecutions(outcome: Outcome): void {
  const { world, end } = outcome;
  for (const run of outcome.runs) {
    if (run.executions.length > 0) judgeStarts(outcome, run);
    if (run.ended < end && isPlain(run)) judgeRecord(outcome, run);
    if (run.ended > end && Math.max(run.created, run.due) < world.calm_at && !isOutOfRate(outcome, run))
      outcome.object(
        "nothing stuck",
        run,
        `it is still ${run.status}. ${run.message ?? (run.waiting_for ? `It waits for: ${run.waiting_for}.` : "")}`,
      );
  }
  for (const each of world.jobs.ledger)
    if (!outcome.by_uuid.has(each.run_id) && !outcome.forgotten(each.began - world.patience_ms, each.began))
      outcome.object("true history", each, "it ran, and there is no such run.");
}
