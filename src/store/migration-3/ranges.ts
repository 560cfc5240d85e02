import type { Part } from "./part.ts";

// The waiting runs that 0.2.0 stored keep their rows, and take their turns beside ranges.
export const ranges: Part = {
  statements: ({ schema: s, int }, engine) => [
    // One commit often moves all the ranges of a page. With room there for their new versions, it writes to no index.
    `create table ${s}ranges (
      last_id ${int} primary key, schedule_id ${int} not null, run_id ${int} not null, since ${int} not null,
      size ${int} not null, template text not null, stretches text not null)
      ${engine === "postgres" ? "with (fillfactor = 40)" : ""}`,
    `create index ranges_schedule on ${s}ranges (schedule_id)`,
  ],
};
