import type { Dialect } from "../db.ts";

/** The second migration's part for alerts. */
export function alerts({ schema: s, int }: Dialect["ddl"], engine: Dialect["engine"]): string[] {
  const number = (...path: string[]): string =>
    engine === "sqlite" ? `data ->> '$.${path.join(".")}'` : `(data::json #>> '{${path}}')::bigint`;
  return [
    `create table ${s}alert_channels (
      name text primary key, spent_until ${int} not null, summary_at ${int},
      began ${int} not null, ended ${int} not null, details text not null)`,
    `insert into ${s}alert_channels
      select subject, ${number("spent_until")}, ${number("summary_at")},
        ${number("began", "count")}, ${number("ended", "count")}, '{}'
      from ${s}spells where kind = 'digest'`,
    `delete from ${s}spells where kind = 'digest'`,
  ];
}
