import type { Part } from "./part.ts";

// The chunks that earlier versions stored stay as they are: plain text, with neither of the new columns.
export const output: Part = {
  statements: ({ schema: s, int, name }) => [
    `alter table ${s}logs add column bytes ${int}`,
    `alter table ${s}logs add column packed text`,
    `create table ${s}files (
      run_id ${int} not null, attempt ${int} not null, started_at ${int} not null, name ${name} not null,
      position ${int} not null, size ${int} not null, total ${int} not null, bytes ${int} not null, packed text not null,
      secret ${int} not null, primary key (run_id, attempt, started_at, name, position))`,
    `create table ${s}storage (
      run_id ${int} not null, attempt ${int} not null, started_at ${int} not null, kind text not null,
      bytes ${int} not null, cut ${int} not null, primary key (run_id, attempt, started_at, kind))`,
    `create index storage_oldest on ${s}storage (started_at, bytes) where bytes > 0`,
  ],
};
