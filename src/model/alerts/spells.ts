// This folder has the rules of alerts: who hears of a trouble (this file), how often (pace.ts), and in what words.

import { hash } from "node:crypto";
import { writeJson } from "../json.ts";
import type { Run } from "../runs/run.ts";
import type { Schedule } from "../schedules/schedule.ts";
import type { AlertKind, AlertRule } from "./rule.ts";

/** A spell is one unbroken stretch of a trouble. Its end is a `recovered` alert. */
export type SpellKind = Exclude<AlertKind, "recovered"> | "undelivered" | (typeof BROKEN_TRIGGERS)[number];

/** These keep a run from being made at all. A rule that asks for `failed` hears of them too. */
export const BROKEN_TRIGGERS = ["check_broken", "no_secret"] as const;

/** Why a spell ends although nothing has shown the trouble to be over. */
export type Closing = "paused" | "inactive" | "deleted" | "moved" | "edited" | "dismissed" | "rerun" | "gone";

/** News that a trouble has begun or goes on, or that it has ended. */
export interface News {
  spell: SpellKind;
  ended: boolean;
  closed?: Closing;
  schedule?: Schedule;
  run?: Run;
  /** Whose trouble it is, where no schedule or run says so. */
  team?: string | null;
}

/** The rule that an audience was made from, so that the rule is still known after an edit. */
export interface AudienceOrigin {
  rule_id: number;
  script_id: string;
  /** The highest id of any rule at the time. */
  newest_id: number;
}

export interface SpellState {
  /** The audiences that have heard of it. */
  told: string[];
  origins?: Record<string, AudienceOrigin>;
  /** Runs that have failed in a row. */
  failures: number;
  /** The latest due time among those runs. */
  due_at?: number;
  /** Whose trouble it is, where no schedule or run says so. */
  team?: string | null;
}

/** A rule as it is now. Rules with the same audience send the same messages to the same place, and count as one. */
export interface Listener {
  rule: AlertRule;
  audience: string;
  origin: AudienceOrigin;
}

const audienceOf = ({ team, run, params = {}, after_failures = 1, language = "en" }: AlertRule): string =>
  hash("sha256", writeJson([run, params, after_failures, language, ...(team ? [team] : [])]), "base64url").slice(0, 16);

export function listenersOf(rules: { id: number; rule: AlertRule }[]): Listener[] {
  const newest_id = Math.max(...rules.map(({ id }) => id));
  return rules.map(({ id, rule }) => ({
    rule,
    audience: audienceOf(rule),
    origin: { rule_id: id, script_id: rule.run, newest_id },
  }));
}

/**
 * The rules that stand for an earlier audience: those that are unchanged, or else the one that was edited. A file may
 * edit a rule by replacing it, so a rule that is gone is succeeded by a newer one with the same script.
 */
export function heirsOf(listeners: Listener[], audience: string, was: AudienceOrigin | undefined): Listener[] {
  const unchanged = listeners.filter((each) => each.audience === audience);
  if (unchanged.length > 0 || !was) return unchanged;
  const edited = listeners.filter(({ origin }) => origin.rule_id === was.rule_id);
  if (edited.length > 0) return edited;
  return listeners.filter(({ origin }) => origin.rule_id > was.newest_id && origin.script_id === was.script_id);
}

const isBrokenTrigger = (kind: SpellKind): kind is (typeof BROKEN_TRIGGERS)[number] =>
  BROKEN_TRIGGERS.some((each) => each === kind);

const onlyRecoveries = (rule: AlertRule): boolean => rule.on.every((kind) => kind === "recovered");

/** A rule with no team hears of a team's undelivered alerts without asking. */
const asksFor = (rule: AlertRule, kind: SpellKind): boolean =>
  kind === "undelivered"
    ? !rule.team && !onlyRecoveries(rule)
    : rule.on.includes(isBrokenTrigger(kind) ? "failed" : kind);

/** Whether the rule needs spells of this kind to be followed. */
export const follows = (rule: AlertRule, kind: SpellKind): boolean =>
  asksFor(rule, kind) || (kind === "failed" && onlyRecoveries(rule));

/** These belong to no schedule, so `tags` don't narrow them. */
const UNTAGGED: SpellKind[] = ["breaker_open", "instance_lost", "invalid_file", "undelivered"];

/** A team's rule hears of that team's troubles alone. One with no team hears of all. */
const mayHear = ({ team }: AlertRule, news: News): boolean =>
  !team || team === (news.schedule?.definition.team ?? news.run?.team ?? news.team);

function concerns(rule: AlertRule, { spell, schedule }: News, failures: number): boolean {
  if (UNTAGGED.includes(spell)) return true;
  if (spell === "failed" && failures < (rule.after_failures ?? 1)) return false;
  return !rule.tags?.length || rule.tags.some((tag) => schedule?.definition.tags.includes(tag));
}

/**
 * Who is to be told this news. An end goes to those who heard the beginning and ask for `recovered`, under the audience
 * that they had then, so that it follows the beginning. A failure's end also goes to those who ask for that alone.
 */
export function hearersOf(listeners: Listener[], news: News, { told, origins, failures }: SpellState): Listener[] {
  const knowing = new Map<Listener, string>();
  for (const audience of told)
    for (const heir of heirsOf(listeners, audience, origins?.[audience])) knowing.set(heir, audience);
  const hearers = listeners.flatMap((listener) => {
    const { rule } = listener;
    if (!mayHear(rule, news)) return [];
    const audience = knowing.get(listener);
    if (!news.ended) return asksFor(rule, news.spell) && !audience && concerns(rule, news, failures) ? listener : [];
    if (!rule.on.includes("recovered")) return [];
    if (audience) return { ...listener, audience };
    return onlyRecoveries(rule) && news.spell === "failed" && concerns(rule, news, failures) ? listener : [];
  });
  return [...new Map(hearers.map((each) => [each.audience, each])).values()];
}

/** The spell after news of it, or null if it is over. The success of an earlier due time mends no later failure. */
export function advance(state: SpellState, { spell, ended, closed, schedule, run }: News): SpellState | null {
  if (spell !== "failed") return ended ? null : state;
  const [due_at, latest] = [(schedule && run?.due_at) ?? 0, state.due_at ?? 0];
  if (ended) return due_at < latest && (run || !closed) ? state : null;
  return { ...state, failures: state.failures + 1, due_at: Math.max(due_at, latest) };
}

/** The subject of a `failed` spell on one host of a `run_on: each` schedule, and the reverse. */
export const hostSubject = (schedule_id: number | null, host: string | null): string => `${schedule_id} ${host}`;

export function readSubject(subject: string): { schedule_id: number; host: string } {
  const [, id, host = ""] = /^(\d+)(?: (.+))?$/s.exec(subject) ?? [];
  return { schedule_id: Number(id ?? 0), host };
}
