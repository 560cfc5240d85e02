import { HOLDS } from "../../model/gate/gate.ts";
import { readJson, writeJson } from "../../model/json.ts";
import type { RunDetail } from "../../model/runs/detail.ts";
import { dedupeKeyOf, type Hold, isBare, NO_DETAIL, type Run } from "../../model/runs/run.ts";
import { forgetSecrets } from "../../model/secrets/params.ts";
import type { LiveRunRow, RunRow } from "../tables.ts";
import { blocksFrom, bucketOf, type Line, lineKey } from "./lines.ts";

export const readDetail = (json: string | null): RunDetail => (json === null ? NO_DETAIL : readJson(json));
export const detailJson = (detail: RunDetail): string | null => (isBare(detail) ? null : writeJson(detail));

/** A successor is stored under its dedupe key with this after it. No key that is given ends in white space. */
export const NEXT = "\t";

/** A hold is stored as one text, so that one index finds what waits behind it. */
export const holdText = ({ kind, name }: Hold): string => `${kind}:${name}`;

export function readHold(stored: string): Hold {
  const colon = stored.indexOf(":");
  const kind = stored.slice(0, colon) as Hold["kind"];
  return { kind, name: stored.slice(colon + 1), aside: HOLDS[kind].stands_aside };
}

/** From either table. The fields are spelled out so that every run has one shape, which keeps the hot path quick. */
export const readRun = (row: Omit<RunRow, "ended_at"> & Partial<RunRow & LiveRunRow>): Run => ({
  id: row.id,
  salt: row.salt,
  schedule_id: row.schedule_id,
  team: row.team,
  script_id: row.script_id,
  trigger: row.trigger,
  status: row.status,
  due_at: row.due_at,
  created_at: row.created_at,
  params: row.params,
  attempt: row.attempt,
  instance: row.instance,
  started_at: row.started_at,
  ended_at: row.ended_at ?? null,
  priority: row.priority,
  partition: row.partition_key,
  detail: readDetail(row.detail),
  start_at: row.start_at ?? row.due_at,
  ready_at: row.ready_at ?? null,
  hold: row.hold ? readHold(row.hold) : null,
  stopping: row.stopping ?? null,
  expires_at: row.expires_at ?? null,
  lease_token: row.owner ?? null,
  placement: row.placement ?? null,
  serial: row.serial === 1,
  group_name: row.group_name ?? null,
});

/**
 * The columns that a claim reads of a waiting run. Its team, script and placement come from its line's key, so whatever
 * writes one of those must write `line` too. A usual value is sent as null, which is quicker to read.
 */
export const IN_LINE = `id, salt, schedule_id, trigger, nullif(status, 'queued'), due_at, nullif(created_at, due_at), params,
  nullif(attempt, 0), instance, started_at, priority, partition_key, detail, nullif(start_at, due_at),
  nullif(ready_at, due_at), stopping, expires_at, nullif(serial, 0), group_name`;

export type RowInLine = [
  id: number,
  salt: number,
  schedule_id: number | null,
  trigger: Run["trigger"],
  status: Run["status"] | null,
  due_at: number,
  created_at: number | null,
  params: string | null,
  attempt: number | null,
  instance: string | null,
  started_at: number | null,
  priority: number | null,
  partition: string | null,
  detail: string | null,
  start_at: number | null,
  ready_at: number | null,
  stopping: Run["stopping"],
  expires_at: number | null,
  serial: 1 | null,
  group_name: string | null,
];

export const readRunInLine = (line: Line, row: RowInLine): Run => ({
  id: row[0],
  salt: row[1],
  schedule_id: row[2],
  team: line.team,
  script_id: line.script_id,
  trigger: row[3],
  status: row[4] ?? "queued",
  due_at: row[5],
  created_at: row[6] ?? row[5],
  params: row[7],
  attempt: row[8] ?? 0,
  instance: row[9],
  started_at: row[10],
  ended_at: null,
  priority: row[11],
  partition: row[12],
  detail: readDetail(row[13]),
  start_at: row[14] ?? row[5],
  ready_at: row[15] ?? row[5],
  hold: null,
  stopping: row[16],
  expires_at: row[17],
  lease_token: null,
  placement: line.placement,
  serial: row[18] === 1,
  group_name: row[19],
});

export const liveRow = (run: Run, now: number): LiveRunRow => ({
  id: run.id,
  salt: run.salt,
  schedule_id: run.schedule_id,
  team: run.team,
  script_id: run.script_id,
  trigger: run.trigger,
  status: run.status,
  due_at: run.due_at,
  created_at: run.created_at,
  params: run.params,
  attempt: run.attempt,
  instance: run.instance,
  started_at: run.started_at,
  priority: run.priority,
  partition_key: run.partition,
  detail: detailJson(run.detail),
  parent_id: run.detail.parent?.id ?? null,
  batch_id: run.detail.parent?.batch_id ?? null,
  start_at: run.start_at,
  ready_at: run.ready_at,
  hold: run.hold && holdText(run.hold),
  stopping: run.stopping,
  expires_at: run.expires_at,
  owner: run.lease_token,
  placement: run.placement,
  serial: run.serial ? 1 : 0,
  group_name: run.group_name,
  dedupe_key: run.detail.successor ? dedupeKeyOf(run) + NEXT : (dedupeKeyOf(run) ?? null),
  line: run.ready_at === null ? null : lineKey(run, now),
  bucket: run.ready_at === null ? null : bucketOf(run, now),
  blocks_from: blocksFrom(run),
});

export const historyRow = (run: Run): RunRow => ({
  id: run.id,
  salt: run.salt,
  schedule_id: run.schedule_id,
  team: run.team,
  script_id: run.script_id,
  trigger: run.trigger,
  status: run.status,
  due_at: run.due_at,
  created_at: run.created_at,
  params: forgetSecrets(run.params),
  attempt: run.attempt,
  instance: run.instance,
  started_at: run.started_at,
  ended_at: run.ended_at,
  priority: run.priority,
  partition_key: run.partition,
  dedupe_key: run.detail.dedupe_key ?? null,
  detail: detailJson(run.detail),
  parent_id: run.detail.parent?.id ?? null,
  batch_id: run.detail.parent?.batch_id ?? null,
});
