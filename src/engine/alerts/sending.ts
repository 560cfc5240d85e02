import type { AlertRule } from "../../model/alerts/rule.ts";
import {
  afterSummary,
  audienceOf,
  hears,
  pace,
  QUIET,
  type SpellKind,
  type SpellState,
} from "../../model/alerts/spells.ts";
import { type AlertNews, alertParams, type Message, messageOf, summaryOf } from "../../model/alerts/words.ts";
import { indexBy, pluck } from "../../model/lists.ts";
import { newRun, paramsJson, type Run, type RunDetail } from "../../model/runs/run.ts";
import { isTicking } from "../../model/schedules/schedule.ts";
import { type Channel, deleteChannel, getChannels, putChannels } from "../../store/alerts/channels.ts";
import { deleteSpells, getSpells, putSpells } from "../../store/alerts/spells.ts";
import type { Tx } from "../../store/db.ts";
import { briefly, type Cluster, earliest, publicUrl } from "../cluster/cluster.ts";
import { enqueue } from "../runs/admission.ts";

// From news to runs. One lock, taken last in its transaction, makes each spell's alert the only one in the cluster.

export interface Happening extends AlertNews {
  /** Tells spells of one kind apart. */
  subject: string;
  /** When it began, if not now. */
  since?: number;
}

interface Heard {
  news: Happening;
  message(): Message;
}

const lock = (tx: Tx): Promise<void> => tx.dialect.lockNames(tx, "alert", [""]);

export function alertRun(cluster: Cluster, rule: AlertRule, message: Message, now: number, detail?: RunDetail): Run {
  const own = alertParams(message, rule.language ?? "en", publicUrl(cluster) || null, now);
  const params = paramsJson({ ...rule.params, ...own });
  return newRun({ script_id: rule.run, trigger: "alert", due_at: now, params, detail }, now);
}

const audiencesOf = ({ catalog }: Cluster): [string, AlertRule][] =>
  catalog.rules.map(({ rule }) => [audienceOf(rule), rule]);

/** Opens and closes spells, in the order given, and alerts whoever has not yet heard. */
export async function announce(cluster: Cluster, tx: Tx, happenings: Happening[]): Promise<void> {
  await lock(tx);
  const kinds = [...new Set(pluck(happenings, "spell"))];
  const stored = await getSpells<SpellState>(tx, kinds, [...new Set(pluck(happenings, "subject"))]);
  const spells = indexBy(stored, (spell) => `${spell.kind} ${spell.subject}`);
  const audiences = audiencesOf(cluster);
  const outbox = new Map<string, { rule: AlertRule; heard: Heard[] }>();

  for (const news of happenings) {
    const { spell: kind, subject, ended, schedule } = news;
    const key = `${kind} ${subject}`;
    const open = spells.get(key);
    if (ended && !open) continue;
    const since = open?.since ?? news.since ?? tx.now;
    const failures = (open?.data.failures ?? 0) + (kind === "failed" && !ended ? 1 : 0);
    const told = open?.data.told ?? [];
    const hearers = new Map(audiences.filter(([audience, rule]) => hears(rule, audience, news, { told, failures })));
    for (const [audience, rule] of hearers) {
      const heard = { news, message: () => messageOf(news, since, failures, tx.now) };
      const channel = `${kind} ${audience}`;
      if (!outbox.get(channel)?.heard.push(heard)) outbox.set(channel, { rule, heard: [heard] });
    }
    // A schedule that is off may never run again, and its spell would never end.
    if (ended || (schedule && !isTicking(schedule))) spells.delete(key);
    else spells.set(key, { kind, subject, since, data: { told: [...told, ...hearers.keys()], failures } });
  }

  for (const kind of kinds) {
    const over = stored.filter((spell) => spell.kind === kind && !spells.has(`${kind} ${spell.subject}`));
    await deleteSpells(tx, [kind], pluck(over, "subject"));
  }
  await putSpells(tx, [...spells.values()]);
  if (outbox.size > 0) await send(cluster, tx, outbox);
}

async function send(cluster: Cluster, tx: Tx, outbox: Map<string, { rule: AlertRule; heard: Heard[] }>): Promise<void> {
  const stored = await getChannels(tx, [...outbox.keys()]);
  const runs: Run[] = [];
  const digests = [...outbox].map(([subject, { rule, heard }]): Channel => {
    const before = stored.find((each) => each.name === subject) ?? QUIET;
    const data = pace(before, pluck(heard, "news"), tx.now);
    if (data.summary_at === null) runs.push(...heard.map((each) => alertRun(cluster, rule, each.message(), tx.now)));
    return { ...data, name: subject };
  });
  await putChannels(tx, digests);
  if (runs.length > 0) await enqueue(cluster, tx, runs);
}

/** Sends the summaries that are due, and forgets the channels that have gone quiet. Gives the next summary's time. */
export async function sendSummaries(cluster: Cluster): Promise<number | null> {
  const { store } = cluster;
  const isDue = (data: Channel, now: number): boolean => (data.summary_at ?? data.spent_until) <= now;
  const seen = await getChannels(store);
  const now = store.clock.now();
  if (seen.some((digest) => isDue(digest, now)))
    await store.transaction(async (tx) => {
      await lock(tx);
      const rules = new Map(audiencesOf(cluster));
      for (const digest of await getChannels(tx)) {
        if (!isDue(digest, tx.now)) continue;
        const [kind, audience] = digest.name.split(" ") as [SpellKind, string];
        const rule = rules.get(audience);
        if (rule && digest.summary_at !== null) {
          await enqueue(cluster, tx, [alertRun(cluster, rule, summaryOf(kind, digest), tx.now)]);
          await putChannels(tx, [{ ...digest, ...afterSummary(digest, tx.now) }]);
        } else await deleteChannel(tx, digest.name);
      }
    }, briefly(cluster));
  return earliest(...seen.map((digest) => (isDue(digest, now) ? null : digest.summary_at)));
}
