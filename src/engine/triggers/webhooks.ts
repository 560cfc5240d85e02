// This folder starts runs when something happens. This file takes a webhook's deliveries, checks.ts hands out checks,
// and verdicts.ts acts on what they say.

import { ExplainedFailure } from "../../executors/outcomes.ts";
import { Secrets } from "../../executors/secrets/secrets.ts";
import { Templates } from "../../executors/templates.ts";
import { startOf } from "../../language/clip.ts";
import { type Text, text } from "../../language/text.ts";
import type { Scope } from "../../model/access/access.ts";
import { isLive, type Offer } from "../../model/cluster/instance.ts";
import { pingToken } from "../../model/external/ping.ts";
import { DAY_MS } from "../../model/fields.ts";
import { writeJson } from "../../model/json.ts";
import { errorIn } from "../../model/runs/error-words.ts";
import type { Run } from "../../model/runs/run.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { INLINE } from "../../model/scripts/script.ts";
import type { SecretUse } from "../../model/secrets/secret.ts";
import { sha256 } from "../../model/sha256.ts";
import { runOf } from "../../model/ticks/plan.ts";
import { githubFault, standardFault, standardKey } from "../../model/triggers/signature.ts";
import type { RunEvent } from "../../model/triggers/terms.ts";
import {
  type Delivery,
  type DeliveryAnswer,
  idOf,
  MAX_BODY_BYTES,
  parseBody,
  REMEMBER_DAYS,
  secretOfWebhook,
  type TurnedAway,
  type WebhookPreset,
  withoutCredentials,
} from "../../model/triggers/webhook.ts";
import { refusingAll, refusingSome } from "../../model/why/triggers.ts";
import type { Tx } from "../../store/db.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import {
  answerTo,
  countUnfinished,
  insertRunEvents,
  noteTurnedAway,
  refusedForSecret,
  rememberAnswer,
} from "../../store/triggers/webhooks.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { admit } from "../runs/admission.ts";
import { openSecrets } from "../secrets/hand-over.ts";

export type Refusal = Pick<TurnedAway, "reason" | "words">;

interface Refusing {
  schedule: Schedule;
  words: Text;
}

/** A delivery that is what it claims to be. */
export interface Genuine {
  id: string | null;
  /** As JSON. */
  event: string;
  /** Set if the schedule's `if` doesn't want it. */
  unwanted: Text | null;
}

export const TOO_LARGE: Refusal = {
  reason: "too_large",
  words: text("Its body is larger than 1 MiB.", "Тело запроса больше 1 МиБ."),
};

const useOfKey = ({ definition }: Schedule): SecretUse => ({
  name: String(secretOfWebhook(definition)),
  reader: INLINE,
  team: definition.team,
  certain: true,
});

/** A team's webhook reads only the team's stored secrets, and never a server's own. */
async function keyOf({ store, catalog, settings }: Cluster, schedule: Schedule): Promise<Buffer | null> {
  const { team, preset } = schedule.definition;
  const use = useOfKey(schedule);
  const stored = await openSecrets(store, catalog, [use], team);
  try {
    const value = (team ? Secrets.storedOnly(stored) : new Secrets(settings.secrets_dir, stored)).read(
      use.name,
      INLINE,
    );
    return preset.verify === "standard" ? standardKey(value) : value ? Buffer.from(value) : null;
  } catch (error) {
    if (error instanceof ExplainedFailure) return null;
    throw error;
  }
}

function noKey({ definition }: Schedule): Text {
  const name = secretOfWebhook(definition);
  const form =
    definition.preset.verify === "standard" ? text(", or is not base64", " или записан не в base64") : text("", "");
  return text(`The secret ${name} is not set${form.en}.`, `Секрет ${name} не задан${form.ru}.`);
}

/** Why no server can check a webhook's signatures, if none can. The asker may be a program that takes no deliveries. */
export async function lackOfKey(cluster: Cluster, schedule: Schedule): Promise<Text | null> {
  const { catalog } = cluster;
  const name = secretOfWebhook(schedule.definition);
  if (!name || (await keyOf(cluster, schedule))) return null;
  const has = (offer?: Offer): boolean => catalog.missingSecrets([useOfKey(schedule)], offer).length === 0;
  const elsewhere = !has() && catalog.leases.some(({ http, token }) => http && has(catalog.offers.get(token)));
  return elsewhere ? null : noKey(schedule);
}

/**
 * The webhooks that have refused a delivery for want of their secret, while a server still lacks it. This goes by the
 * servers' offers, so that all instances agree on it.
 */
export async function refusingWebhooks(cluster: Cluster, scope: Scope, limit: number): Promise<Refusing[]> {
  const { store, catalog } = cluster;
  const found: Refusing[] = [];
  for (const schedule of (await getSchedules(store, await refusedForSecret(store, scope, limit))).values()) {
    const name = secretOfWebhook(schedule.definition);
    if (!name) continue;
    const up = catalog.leases.filter((lease) => lease.agent_token_id === null && isLive(lease, store.clock.now()));
    const takers = up.some(({ http }) => http) ? up.filter(({ http }) => http) : up;
    const lacking = takers.find(
      ({ token }) => catalog.missingSecrets([useOfKey(schedule)], catalog.offers.get(token)).length > 0,
    );
    const lack = await lackOfKey(cluster, schedule);
    const words = lack ? refusingAll(lack) : lacking && refusingSome(name, lacking.name);
    if (words) found.push({ schedule, words });
  }
  return found;
}

async function signatureFault(cluster: Cluster, schedule: Schedule, delivery: Delivery): Promise<Refusal | null> {
  const { verify }: WebhookPreset = schedule.definition.preset;
  if (!verify) return null;
  const key = await keyOf(cluster, schedule);
  if (!key) return { reason: "no_secret", words: noKey(schedule) };
  const now = cluster.store.clock.now();
  const words = verify === "github" ? githubFault(delivery, key) : standardFault(delivery, key, now);
  return words && { reason: "bad_signature", words };
}

/** A sender has many kinds of event, so one that lacks a field which the condition reads is not wanted either. */
function unwantedBy(condition: string | undefined, event: RunEvent): Text | null {
  try {
    if (!condition || new Templates(Secrets.storedOnly(), { event }).holds(condition)) return null;
    return text(`${condition} is false.`, `Условие ${condition} ложно.`);
  } catch (error) {
    if (!(error instanceof ExplainedFailure)) throw error;
    return text(startOf(errorIn("en", error.said), 500), startOf(errorIn("ru", error.said), 500));
  }
}

/** All that can be decided with no lock. */
export async function examine(cluster: Cluster, schedule: Schedule, delivery: Delivery): Promise<Genuine | Refusal> {
  const preset: WebhookPreset = schedule.definition.preset;
  const refusal = delivery.body.length > MAX_BODY_BYTES ? TOO_LARGE : await signatureFault(cluster, schedule, delivery);
  if (refusal) return refusal;
  const headers = withoutCredentials(delivery.headers, pingToken(cluster.signing_key, schedule));
  let [event, json]: [RunEvent, string] = [{}, ""];
  try {
    event = { body: parseBody(delivery, preset), headers };
    json = writeJson(event);
  } catch {
    return { reason: "bad_body", words: text("Its body is not valid JSON.", "Тело запроса — некорректный JSON.") };
  }
  return { id: idOf(delivery, preset), event: json, unwanted: unwantedBy(preset.if, event) };
}

export const turnAway = (tx: Tx, { id }: Schedule, refusal: Refusal, delivery: string | null): Promise<void> =>
  noteTurnedAway(tx, id, { ...refusal, at: tx.now, delivery: delivery && startOf(delivery, 100) });

async function noRoom(tx: Tx, { id, definition }: Schedule): Promise<Refusal | null> {
  const { is_active, queue_limit: limit, overlap_policy } = definition;
  if (!is_active) return { reason: "inactive", words: text("The schedule is switched off.", "Расписание выключено.") };
  if ((await countUnfinished(tx, id, overlap_policy !== "allow")) < limit) return null;
  const words = text(`The queue is full: queue_limit is ${limit}.`, `Очередь заполнена: queue_limit равен ${limit}.`);
  return { reason: "queue_full", words };
}

/** The schedule must be locked. The run and the delivery's id are stored in one commit, so neither is ever alone. */
export async function take(
  cluster: Cluster,
  tx: Tx,
  schedule: Schedule,
  { id, event, unwanted }: Genuine,
): Promise<DeliveryAnswer | Refusal> {
  const key = id && sha256(`${schedule.uuid} ${id}`);
  const first = key && (await answerTo(tx, key, tx.now - REMEMBER_DAYS * DAY_MS));
  if (first) return first;
  let answer: DeliveryAnswer = { status: "turned_down", run_id: null };
  if (unwanted) await turnAway(tx, schedule, { reason: "turned_down", words: unwanted }, id);
  else {
    const refusal = await noRoom(tx, schedule);
    if (refusal) return refusal;
    const run = runOf(schedule, { trigger: "webhook", due_at: tx.now, detail: { has_event: true } }, tx.now);
    const [{ id: run_id }] = (await admit(cluster, tx, [{ run, schedule }])) as [Run];
    await insertRunEvents(tx, [{ run_id, event }]);
    answer = { status: "accepted", run_id };
  }
  if (key) await rememberAnswer(tx, key, answer);
  return answer;
}
