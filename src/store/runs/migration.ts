import { sql } from "kysely";
import type { StepRecord } from "../../model/runs/attempt.ts";
import type { Attempt, RunDetail } from "../../model/runs/run.ts";
import type { Db, Dialect } from "../db.ts";
import { stepRow } from "./attempts.ts";

// What the second migration does to runs.

export const runs = ({ schema: s, int }: Dialect["ddl"]): string[] => [
  `alter table ${s}live_runs add column stopping text`,
  `create table ${s}attempts (
    run_id ${int} not null, number ${int} not null, attempt text not null, primary key (run_id, number))`,
  `create table ${s}steps (
    run_id ${int} not null, path text not null, step text not null, output text not null, primary key (run_id, path))`,
];

/** What format 1 kept in a run's `detail`, and format 2 does not. */
interface Moved {
  stopping?: "cancel" | "timeout";
  earlier?: Attempt[];
  forgiven?: number;
  steps?: StepRecord[];
}

const PAGE = 200;

/** Moves attempts, steps and the stop flag out of each run's `detail`. */
export async function splitRunDetails(tx: Db): Promise<void> {
  const mayHaveMoved = sql.join(
    ["stopping", "earlier", "steps"].map((key) => tx.contains("detail", `"${key}":`)),
    sql` or `,
  );
  for (const table of ["live_runs", "runs"] as const)
    for (let after: number | undefined = 0; after !== undefined; ) {
      const page = tx.q.selectFrom(table).select(["id", "detail"]).where("id", ">", after).orderBy("id").limit(PAGE);
      const rows: { id: number; detail: string | null }[] = await tx.all(page.where(sql<boolean>`(${mayHaveMoved})`));
      const split = rows.map(({ id, detail }) => splitDetail(id, JSON.parse(String(detail))));
      await tx.insertMany(
        "attempts",
        split.flatMap((each) => each.attempts),
      );
      await tx.insertMany(
        "steps",
        split.flatMap((each) => each.steps),
      );
      const changed = split.map(({ id, detail, stopping }) =>
        table === "runs" ? { id, detail } : { id, detail, stopping },
      );
      await tx.updateMany(table, "id", changed);
      after = rows[PAGE - 1]?.id;
    }
}

function splitDetail(id: number, { stopping, earlier = [], forgiven, steps, ...kept }: RunDetail & Moved) {
  const [first] = earlier;
  const detail: RunDetail = {
    ...kept,
    first: first && { started_at: first.started_at, instance: first.instance },
    previous: earlier.at(-1),
    failures: first && earlier.slice(forgiven).flatMap((attempt) => attempt.failure_class ?? []),
    has_steps: steps && true,
  };
  return {
    id,
    detail: JSON.stringify(detail),
    stopping: stopping ?? null,
    attempts: earlier.map((attempt) => ({ run_id: id, number: attempt.number, attempt: JSON.stringify(attempt) })),
    steps: (steps ?? []).map((step) => stepRow(id, step)),
  };
}
