import type { Dialect } from "../db.ts";

/** The second migration's part for searching commands, which only those who may read them can do. */
export function commandSearch({ schema: s, covering }: Dialect["ddl"], engine: Dialect["engine"]): string[] {
  // PostgreSQL refuses to read any field of a JSON text that has a NUL somewhere.
  const command =
    engine === "sqlite"
      ? "definition ->> '$.command'"
      : "replace(definition, chr(92) || 'u0000', chr(92) || 'u0020')::json ->> 'command'";
  return [
    `alter table ${s}schedules add column command_search text not null default ''`,
    `update ${s}schedules set command_search = coalesce(lower(${command}), '') where script_id = 'inline'`,
    `drop index ${s}schedules_name`,
    `create index schedules_name on ${s}schedules (
      sort_name, id${covering("team, mode, script_id, bad_timing, cadence, updated_at, tags, search, command_search")})`,
  ];
}
