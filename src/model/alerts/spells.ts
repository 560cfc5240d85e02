import { hash } from "node:crypto";
import { writeJson } from "../json.ts";
import type { AlertKind, AlertRule } from "./rule.ts";
import type { AlertNews } from "./words.ts";

// Who hears of a spell, and how often. Pure.

/** A spell is one unbroken stretch of a trouble. Its end is a `recovered` alert. */
export type SpellKind = Exclude<AlertKind, "recovered">;

export interface SpellState {
  /** The audiences that have heard of it. */
  told: string[];
  /** Runs that have failed in a row. */
  failures: number;
}

/** Where a rule's alerts go. Unlike its id, this survives a file being applied again, and a change to `on` or `tags`. */
export const audienceOf = ({ run, params = {}, after_failures = 1, language = "en" }: AlertRule): string =>
  hash("sha256", writeJson([run, params, after_failures, language]), "base64url").slice(0, 16);

const onlyRecoveries = (rule: AlertRule): boolean => rule.on.every((kind) => kind === "recovered");

/** Whether the rule needs spells of this kind to be followed. */
export const follows = (rule: AlertRule, kind: SpellKind): boolean =>
  rule.on.includes(kind) || (kind === "failed" && onlyRecoveries(rule));

/** A breaker or an instance belongs to no schedule, so `tags` don't narrow those. */
function concerns(rule: AlertRule, { spell, schedule }: AlertNews, failures: number): boolean {
  if (spell === "breaker_open" || spell === "instance_lost") return true;
  if (spell === "failed" && failures < (rule.after_failures ?? 1)) return false;
  return !rule.tags?.length || rule.tags.some((tag) => schedule?.definition.tags.includes(tag));
}

/** An end goes to those who heard the beginning and ask for `recovered`; and a failure's, to those who ask for that alone. */
export function hears(rule: AlertRule, audience: string, news: AlertNews, { told, failures }: SpellState): boolean {
  if (!news.ended) return rule.on.includes(news.spell) && !told.includes(audience) && concerns(rule, news, failures);
  if (!rule.on.includes("recovered")) return false;
  return told.includes(audience) || (onlyRecoveries(rule) && news.spell === "failed" && concerns(rule, news, failures));
}

const BURST = 10;
const PACE_MS = 5 * 60_000;
const GATHER_MS = 60_000;
const MOST_NAMES = 10;

export interface Tally {
  count: number;
  names: string[];
}

/** What one audience has lately been sent about one kind of spell, and what waits for its summary. */
export interface Digest {
  /** Each message pushes this on by the pace. Once it has passed, the whole burst is there again. */
  spent_until: number;
  summary_at: number | null;
  began: Tally;
  ended: Tally;
}

const NONE: Tally = { count: 0, names: [] };
export const QUIET: Digest = { spent_until: 0, summary_at: null, began: NONE, ended: NONE };

const spend = ({ spent_until }: Digest, messages: number, now: number): Digest => ({
  ...QUIET,
  spent_until: Math.max(spent_until, now) + messages * PACE_MS,
});

export const afterSummary = (digest: Digest, now: number): Digest => spend(digest, 1, now);

/** News goes out one by one if all of it fits in the burst, and otherwise waits for a summary. */
export function pace(digest: Digest, news: AlertNews[], now: number): Digest {
  const spent = spend(digest, news.length, now);
  if (digest.summary_at === null && spent.spent_until - now <= BURST * PACE_MS) return spent;
  const add = ({ count, names }: Tally, ended: boolean): Tally => {
    const more = news.filter((each) => each.ended === ended).map((each) => each.name);
    return { count: count + more.length, names: [...new Set([...names, ...more])].slice(0, MOST_NAMES) };
  };
  return {
    spent_until: digest.spent_until,
    summary_at: digest.summary_at ?? Math.max(now + GATHER_MS, digest.spent_until - (BURST - 1) * PACE_MS),
    began: add(digest.began, false),
    ended: add(digest.ended, true),
  };
}
