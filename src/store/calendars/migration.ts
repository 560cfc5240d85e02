import type { Dialect } from "../db.ts";

export const calendars = ({ schema: s, int, name, serial }: Dialect["ddl"]): string[] => [
  `create table ${s}calendars (
     id ${name} primary key, team ${name}, owner text, source text, version ${int} not null, updated_at ${int} not null,
     dates text not null, read_in ${int} not null, holiday_data text, spreading_by text, definition text not null)`,
  `create table ${s}calendar_dates (id text primary key, dates text not null)`,
  `alter table ${s}schedules add column calendar ${name}`,
  `alter table ${s}schedules add column calendar_dates text`,
  `create index schedules_calendar on ${s}schedules (calendar, calendar_dates, mode, team) where calendar is not null`,
  `create table ${s}freezes (
     id ${serial}, name ${name} not null, team ${name}, owner text, source text, version ${int} not null,
     from_at ${int} not null, to_at ${int} not null, written_at ${int} not null, replaced_at ${int},
     tags text not null, note text)`,
  `create unique index freezes_name on ${s}freezes (name) where replaced_at is null`,
];
