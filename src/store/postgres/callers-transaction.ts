import { text } from "../../language/text.ts";
import { givenName } from "../../model/access/teams.ts";
import { invalidField } from "../../model/errors.ts";
import type { CallersTransaction } from "../../model/runs/job.ts";
import type { Run } from "../../model/runs/run.ts";
import type { Dialect } from "../db.ts";

/** Stores jobs through someone else's connection. Gives each one's id, and the run that has its dedupe key if one has. */
export async function insertJobsThrough(
  tx: CallersTransaction,
  { ddl }: Dialect,
  runs: Run[],
): Promise<{ id: number; blocked_by: number | null }[]> {
  const ask = async (sql: string, value: string): Promise<unknown> =>
    ((await tx.query(sql, [value])).rows[0] as { answer: unknown }).answer;
  // A statement that failed would abort the caller's transaction, so first comes one that can't.
  const name = `${ddl.schema}enqueue_jobs`;
  if (!(await ask("select has_function_privilege(to_regprocedure($1), 'execute') as answer", `${name}(text)`)))
    throw invalidField(
      "tx",
      text(
        `This connection can't call ${name}. It must be to Tickwell's database, with the right to execute that function.`,
        `Это соединение не может вызвать ${name}. Оно должно вести в базу Tickwell и иметь право execute на эту функцию.`,
      ),
    );
  const jobs = runs.map(({ team, script_id, params, due_at, created_at, salt, priority, partition, detail }) => {
    return {
      team,
      script_id,
      params,
      due_at,
      created_at,
      salt,
      priority,
      partition_key: partition && givenName(team, partition),
      dedupe_key: detail.dedupe_key,
    };
  });
  return JSON.parse(String(await ask(`select ${name}($1) as answer`, JSON.stringify(jobs))));
}
