// What people and jobs do with an external schedule's ping address.

import type { z } from "zod";
import { type Cluster, publicUrl } from "../../engine/cluster/cluster.ts";
import { recordPing } from "../../engine/external/pings.ts";
import { revise } from "../../engine/schedules/revise.ts";
import { type LockedSchedule, lockSchedules } from "../../engine/schedules/revision.ts";
import { text } from "../../language/text.ts";
import { authorize, can, SOMEWHERE } from "../../model/access/access.ts";
import { conflict, notFound } from "../../model/errors.ts";
import { type Ping, pingRequest, pingToken, scheduleIdIn } from "../../model/external/ping.ts";
import type { Reference } from "../../model/requests.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { validate } from "../../model/validate.ts";
import type { RunView } from "../../model/views/runs.ts";
import type { Tx } from "../../store/db.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import { sameSecret } from "../access/credentials.ts";
import type { Context } from "../context.ts";
import { lockExisting } from "../find.ts";
import { showRun } from "../runs/view.ts";

const pingUrl = (cluster: Cluster, schedule: Schedule): string =>
  `${publicUrl(cluster)}/ping/${pingToken(cluster.signing_key, schedule)}`;

export function shownPingUrl({ cluster, actor }: Context, schedule: Schedule): { ping_url?: string } {
  const shown = schedule.definition.external && schedule.deleted_at === null && can(actor, "run", schedule.definition);
  return shown ? { ping_url: pingUrl(cluster, schedule) } : {};
}

function checkToken({ signing_key }: Cluster, schedule: Schedule | undefined, token: string): void {
  const watched = schedule?.definition.external && schedule.deleted_at === null;
  if (watched && sameSecret(pingToken(signing_key, schedule), token.toLowerCase())) return;
  throw notFound(
    text(
      "No schedule has this ping address. It may have been renewed.",
      "Такого адреса для сигналов нет. Возможно, его заменили.",
    ),
  );
}

/** Turns a stranger away before any lock is taken, or any body read. */
export async function admitPing(cluster: Cluster, token: string): Promise<void> {
  const id = scheduleIdIn(token);
  checkToken(cluster, (await getSchedules(cluster.store, [id])).get(id), token);
}

/** A job may print anything, and PostgreSQL's text can hold neither a zero byte nor half a character. */
function readPing(input: z.input<typeof pingRequest>): Ping {
  const body = typeof input?.body === "string" ? input.body.replace(/\0|\p{Surrogate}/gu, "\uFFFD") : input?.body;
  return validate(pingRequest, { ...input, body });
}

/** The token is all the permission that it needs. False if the ping was not recorded, as for a paused schedule. */
export async function pingByToken(
  cluster: Cluster,
  token: string,
  input: z.input<typeof pingRequest>,
): Promise<boolean> {
  const ping = readPing(input);
  return cluster.store.transaction(async (tx) => {
    const [locked] = await lockSchedules(tx, [scheduleIdIn(token)]);
    checkToken(cluster, locked?.schedule, token);
    return (await recordPing(cluster, tx, locked as LockedSchedule, ping)) !== null;
  });
}

async function lockExternal(tx: Tx, { actor }: Context, reference: Reference): Promise<LockedSchedule> {
  const locked = await lockExisting(tx, reference, actor, "run");
  const { name, external } = locked.schedule.definition;
  if (external) return locked;
  throw conflict(
    "not_external",
    text(
      `"${name}" is not an external job, so it takes no pings.`,
      `«${name}» — не внешняя задача и сигналов не принимает.`,
    ),
  );
}

/** The same as a call to the ping address, for a program that has the scheduler at hand. */
export async function pingSchedule(
  context: Context,
  reference: Reference,
  input: z.input<typeof pingRequest> = {},
): Promise<RunView | null> {
  const { cluster, actor } = context;
  authorize(actor, "run", SOMEWHERE);
  const ping = readPing(input);
  const run = await cluster.store.transaction(async (tx) =>
    recordPing(cluster, tx, await lockExternal(tx, context, reference), ping),
  );
  return run && showRun(context, run);
}

/** The old address stops working at once. It is no part of the definition, so a file's schedule can have it renewed too. */
export async function renewPingUrl(context: Context, reference: Reference): Promise<{ ping_url: string }> {
  const { cluster, actor } = context;
  authorize(actor, "run", SOMEWHERE);
  return cluster.store.transaction(async (tx) => {
    const before = await lockExternal(tx, context, reference);
    const { state } = before.schedule;
    const after = { ...before.schedule, state: { ...state, ping_renewals: (state.ping_renewals ?? 0) + 1 } };
    await revise(cluster, tx, actor.name, [{ before, after, action: "renew" }]);
    return { ping_url: pingUrl(cluster, after) };
  });
}
