// This folder stores schedules, the audit trail, and the events that record the scheduler's decisions.

import type { Scope } from "../../model/access/access.ts";
import { calendarKey } from "../../model/calendars/calendar.ts";
import { readJson, writeJson } from "../../model/json.ts";
import { scheduleDefaults } from "../../model/schedules/defaults.ts";
import { modeOf, type Schedule, UUID, withoutDefaults } from "../../model/schedules/schedule.ts";
import { secretsOfCommand } from "../../model/secrets/names.ts";
import { cadenceOf } from "../../timing/index.ts";
import { inScope } from "../access/scope.ts";
import { loadDates } from "../calendars/dates.ts";
import type { Db, Tx } from "../db.ts";
import type { ScheduleRow } from "../tables.ts";

const SCHEDULE_COLUMNS = [
  "schedules.id",
  "schedules.uuid",
  "schedules.version",
  "schedules.definition",
  "schedules.state",
  "schedules.owner",
  "schedules.created_at",
  "schedules.updated_at",
  "schedules.deleted_at",
] as const;

type Stored = [
  id: number,
  uuid: string,
  version: number,
  definition: string,
  state: string,
  owner: string | null,
  created_at: number,
  updated_at: number,
  deleted_at: number | null,
];

const readSchedule = (row: Stored): Schedule => ({
  id: row[0],
  uuid: row[1],
  version: row[2],
  definition: Object.assign(scheduleDefaults(), readJson(row[3])),
  state: readJson(row[4]),
  owner: row[5],
  created_at: row[6],
  updated_at: row[7],
  deleted_at: row[8],
});

/** Case is folded here because the engines would each do it their own way, and SQLite only for ASCII. */
export const fold = (text: string): string => text.normalize().toLowerCase().replaceAll("ё", "е");
export const tagMark = (tag: string): string => writeJson(tag);

function toRow(schedule: Schedule): ScheduleRow {
  const { definition, state } = schedule;
  const { key, name, script_id, kind, comment, tags } = definition;
  return {
    id: schedule.id,
    uuid: schedule.uuid,
    version: schedule.version,
    owner: schedule.owner,
    created_at: schedule.created_at,
    updated_at: schedule.updated_at,
    deleted_at: schedule.deleted_at,
    definition: writeJson(withoutDefaults(definition)),
    state: writeJson({ ...state, days: state.days?.id }),
    calendar: definition.calendar && calendarKey(definition.calendar),
    calendar_dates: state.days?.id ?? null,
    key,
    team: definition.team,
    sort_name: fold(name),
    script_id,
    kind,
    mode: modeOf(schedule),
    bad_timing: state.timing_error ? 1 : 0,
    names_secrets: secretsOfCommand(definition).length > 0 ? 1 : 0,
    cadence: cadenceOf(definition),
    tags: tags.map((tag) => `\n${tagMark(tag)}`).join(""),
    search: fold([name, key === name ? "" : key, script_id, comment].join("\n")),
    command_search: fold([definition.image ?? [], definition.command ?? []].flat().join(" ")),
  };
}

const select = (db: Db) => db.q.selectFrom("schedules").select(SCHEDULE_COLUMNS).orderBy("schedules.id");

async function read(db: Db, query: ReturnType<typeof select>): Promise<Schedule[]> {
  const schedules = (await db.lists<Stored>(query)).map(readSchedule);
  await loadDates(db, schedules);
  return schedules;
}

export async function getSchedules(db: Db, ids: (number | null)[]): Promise<Map<number, Schedule>> {
  const wanted = [...new Set(ids)].filter((id) => id !== null);
  const found = wanted.length === 0 ? [] : await read(db, select(db).where(db.among("id", wanted)));
  return new Map(found.map((schedule) => [schedule.id, schedule]));
}

/** By id, UUID or key. */
export async function findSchedule(db: Db, reference: string): Promise<Schedule | undefined> {
  const query = /^\d{1,15}$/.test(reference)
    ? select(db).where("id", "=", Number(reference))
    : UUID.test(reference)
      ? select(db).where("uuid", "=", reference.toLowerCase())
      : select(db).where("key", "=", reference);
  return (await read(db, query))[0];
}

export async function scheduleIdsByKey(db: Db, keys: string[]): Promise<number[]> {
  return (await db.all(db.q.selectFrom("schedules").select("id").where(db.among("key", keys)))).map((row) => row.id);
}

/** Of schedules that are not deleted. */
export async function scheduleIdsWhere(
  db: Db,
  column: "owner" | "kind" | "script_id",
  values: string[],
): Promise<number[]> {
  const query = db.q.selectFrom("schedules").select("id").where(db.among(column, values));
  return (await db.all(query.where("mode", "<>", "deleted").orderBy("id"))).map((row) => row.id);
}

/** The distinct values of a column among schedules that are not deleted. */
export async function scheduleValues(
  db: Db,
  scope: Scope,
  column: "owner" | "key" | "script_id",
  limit = 1e9,
): Promise<string[]> {
  const query = db.q
    .selectFrom("schedules")
    .select(column)
    .distinct()
    .where(inScope(scope))
    .where(column, "is not", null);
  return (await db.all(query.where("mode", "<>", "deleted").limit(limit))).map((row) => String(row[column]));
}

export const insertSchedules = (tx: Tx, schedules: Schedule[]): Promise<void> =>
  tx.insertMany("schedules", schedules.map(toRow));
export const updateSchedules = (tx: Tx, schedules: Schedule[]): Promise<void> =>
  tx.updateMany("schedules", "id", schedules.map(toRow));
