import type { AlertRule } from "../../model/alerts/rule.ts";
import {
  afterSummary,
  audienceOf,
  type Digest,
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
import { deleteSpells, getSpells, putSpells, type Spell } from "../../store/alerts/spells.ts";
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
  const stored = await getSpells<Digest>(tx, ["digest"], [...outbox.keys()]);
  const runs: Run[] = [];
  const digests = [...outbox].map(([subject, { rule, heard }]): Spell<Digest> => {
    const before = stored.find((each) => each.subject === subject)?.data ?? QUIET;
    const data = pace(before, pluck(heard, "news"), tx.now);
    if (data.summary_at === null) runs.push(...heard.map((each) => alertRun(cluster, rule, each.message(), tx.now)));
    return { kind: "digest", subject, since: tx.now, data };
  });
  await putSpells(tx, digests);
  if (runs.length > 0) await enqueue(cluster, tx, runs);
}

/** Sends the summaries that are due, and forgets the channels that have gone quiet. Gives the next summary's time. */
export async function sendSummaries(cluster: Cluster): Promise<number | null> {
  const { store } = cluster;
  const isDue = ({ data }: Spell<Digest>, now: number): boolean => (data.summary_at ?? data.spent_until) <= now;
  const seen = await getSpells<Digest>(store, ["digest"]);
  const now = store.clock.now();
  if (seen.some((digest) => isDue(digest, now)))
    await store.transaction(async (tx) => {
      await lock(tx);
      const rules = new Map(audiencesOf(cluster));
      for (const digest of await getSpells<Digest>(tx, ["digest"])) {
        if (!isDue(digest, tx.now)) continue;
        const [kind, audience] = digest.subject.split(" ") as [SpellKind, string];
        const rule = rules.get(audience);
        if (rule && digest.data.summary_at !== null) {
          await enqueue(cluster, tx, [alertRun(cluster, rule, summaryOf(kind, digest.data), tx.now)]);
          await putSpells(tx, [{ ...digest, data: afterSummary(digest.data, tx.now) }]);
        } else await deleteSpells(tx, ["digest"], [digest.subject]);
      }
    }, briefly(cluster));
  return earliest(...seen.map((digest) => (isDue(digest, now) ? null : digest.data.summary_at)));
}
