import { readJson, writeJson } from "../../model/json.ts";
import { groupBy } from "../../model/lists.ts";
import { PART, type StepRecord } from "../../model/runs/attempt.ts";
import type { AttemptRecord, Run } from "../../model/runs/run.ts";
import type { Db, Tx } from "../db.ts";
import type { Tables } from "../tables.ts";

// A run's earlier attempts, and its steps. A run with one plain attempt has no row here.

/** Keeps each run's previous attempt, which the run itself holds only until the next one is over. */
export function keepPreviousAttempts(tx: Tx, runs: Run[]): Promise<void> {
  const rows = runs
    .filter(({ detail }) => detail.previous)
    .map(({ id, detail: { previous } }) => ({
      run_id: id,
      number: Number(previous?.number),
      attempt: writeJson(previous),
    }));
  return tx.insertMany("attempts", rows, "on conflict (run_id, number) do update set attempt = excluded.attempt");
}

/** By run, oldest first. Give them to `attemptsOf`. */
export async function storedAttempts(db: Db, runs: Run[]): Promise<Map<number, AttemptRecord[]>> {
  const ids = runs.filter((run) => run.detail.first).map((run) => run.id);
  const rows = await db.byKeys("attempts", ["run_id", "number", "attempt"], "run_id", ids);
  rows.sort((a, b) => a.number - b.number);
  const groups = [...groupBy(rows, (row) => row.run_id)];
  return new Map(groups.map(([id, own]) => [id, own.map((row) => readJson(row.attempt) as AttemptRecord)]));
}

/** Stores steps of a locked run, and gives the run as it must then be stored. */
export async function putSteps(tx: Tx, locked: Run, records: StepRecord[]): Promise<Run> {
  const progress = records.findLast((record) => record.progress)?.progress;
  const run = progress ? { ...locked, detail: { ...locked.detail, progress } } : locked;
  const steps = records.filter((record) => !record.progress);
  if (steps.length === 0) return run;
  // A success that a person runs again starts its steps afresh.
  if (!run.detail.has_steps) await tx.run(tx.q.deleteFrom("steps").where("run_id", "=", run.id));
  const update = "on conflict (run_id, path) do update set step = excluded.step, output = excluded.output";
  await tx.insertMany(
    "steps",
    steps.map((step) => stepRow(run.id, step)),
    update,
  );
  return run.detail.has_steps ? run : { ...run, detail: { ...run.detail, has_steps: true } };
}

/** The result and the log are kept apart, since they may be large and lists don't read them. */
export function stepRow(run_id: number, { result, log, ...step }: StepRecord): Tables["steps"] {
  return { run_id, path: step.path, step: writeJson(step), output: writeJson({ result, log }) };
}

/** One step, without its result. */
export async function storedStep(db: Db, { id, detail }: Run, path: string): Promise<StepRecord | undefined> {
  const query = db.q.selectFrom("steps").select("step").where("run_id", "=", id).where("path", "=", path);
  const row = detail.has_steps && (await db.one(query));
  return row && readJson(row.step);
}

/** By run, in the order of their script. Only an attempt needs the `parts` of large results. */
export async function storedSteps(
  db: Db,
  runs: Run[],
  { output = true, parts = false } = {},
): Promise<Map<number, StepRecord[]>> {
  const ids = runs.filter((run) => run.detail.has_steps).map((run) => run.id);
  if (ids.length === 0) return new Map();
  const query = db.q
    .selectFrom("steps")
    .select(["run_id", "path", "step", ...(output ? (["output"] as const) : [])])
    .where(db.among("run_id", ids));
  const rows = await db.all(parts ? query : query.where("path", "not like", `${PART}%`));
  rows.sort((a, b) => a.path.localeCompare(b.path, "en", { numeric: true }));
  const read = (row: (typeof rows)[number]): StepRecord =>
    Object.assign(readJson(row.step) as StepRecord, output && readJson(row.output));
  return new Map([...groupBy(rows, (row) => row.run_id)].map(([id, own]) => [id, own.map(read)]));
}

export async function deleteAttemptsAndSteps(tx: Tx, run_ids: number[]): Promise<void> {
  for (const table of ["attempts", "steps"] as const)
    await tx.run(tx.q.deleteFrom(table).where(tx.among("run_id", run_ids)));
}
