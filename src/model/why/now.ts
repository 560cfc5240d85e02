import { lasting } from "../../language/duration.ts";
import { type Text, text } from "../../language/text.ts";
import { EARLY_MS } from "../external/ping.ts";
import { frozenAt } from "../freezes/freeze.ts";
import type { Breaker } from "../runs/breaker.ts";
import { isSuspended, type Run } from "../runs/run.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { timingOf, usableTiming } from "../ticks/plan.ts";
import { zonedTime } from "../time-words.ts";
import { modeAt } from "./eras.ts";
import { frozenNow, frozenTick } from "./frozen.ts";
import { heldRuns } from "./holds.ts";
import { noInstance, unknownPlace } from "./instance.ts";
import type { Present } from "./present.ts";
import { nextTick, quoting, type Reason, sentences, stopped } from "./reason.ts";
import { outcomeWords, runReason } from "./run.ts";
import { triggerTroubles, uncheckable, unverifiable, WEBHOOK, watching } from "./triggers.ts";
import { troublesOf } from "./troubles.ts";
import { withoutTicks } from "./upstream.ts";
import { noRoom, previousRunning } from "./waiting.ts";

/** Beyond the ordinary skew between two transactions, and the time that a planner needs. */
const SLACK_MS = 5000;

/** Never empty, and the weightiest first. */
export function whyNow(facts: Present): Reason[] {
  const { schedule, now, stopped_by } = facts;
  const mode = modeAt(schedule, now);
  if (mode === "deleted") return [stopped(schedule, mode, stopped_by, true)];
  if (mode !== "active")
    return [stopped(schedule, mode, stopped_by, true), ...obstacles(facts), ...triggerTroubles(facts)];
  const reasons = [...obstacles(facts), previousRunning(facts) ?? []].flat();
  const troubles = [...troublesOf(facts), ...triggerTroubles(facts)];
  const silent = silence(facts);
  if (reasons.length > 0) return [...reasons, silent ?? [], ...troubles].flat();
  return silent ? [withSetback(silent, facts), ...troubles] : [...troubles, allClear(facts)];
}

/** The run that has failed, or that waits to go on. */
const setbackOf = ({ live, failed }: Present): Run | undefined =>
  live.find((run) => run.status === "retrying" || isSuspended(run)) ?? failed;

function toldOf(run: Run, zone: string): Text {
  const { en, ru } = outcomeWords(run, zone);
  return text(`Run #${run.id} ${en}`, `Запуск #${run.id} ${ru}`);
}

/** That a schedule has no ticks is no answer to someone whose run has just failed, or was not approved. */
function withSetback(reason: Reason, facts: Present): Reason {
  const { schedule, newest, live } = facts;
  const zone = schedule.definition.timezone;
  const setback = setbackOf(facts);
  if (setback) return { ...reason, text: sentences(toldOf(setback, zone), reason.text), run_id: setback.id };
  // A skip for an upstream run gets a reason of its own, with the whole chain.
  if (live.length > 0 || newest?.status !== "skipped" || newest.detail.reason === "upstream") return reason;
  return { ...reason, text: sentences(runReason(newest, zone).text, reason.text), run_id: newest.id };
}

/** What keeps its runs from starting, whatever its timing says. */
export function obstacles(facts: Present): Reason[] {
  const { freezes, schedule, now } = facts;
  const freeze = frozenAt(freezes, schedule, now);
  return [
    freeze && frozenNow(freeze, schedule.definition.timezone),
    unwritable(facts) ?? unserved(facts),
    misplacedToo(facts),
    badTiming(facts),
    uncheckable(facts),
    unverifiable(facts),
    breakerOpen(facts),
    ...heldRuns(facts),
    noRoom(facts),
  ].filter((each) => each !== null);
}

function unwritable({ outage }: Present): Reason | null {
  if (!outage) return null;
  const effect = text(
    "This instance can't write to its database, so it starts nothing. Check the disk and the database; scheduling resumes by itself.",
    "Этот экземпляр не может писать в базу данных и поэтому ничего не запускает. Проверьте диск и базу; работа возобновится сама.",
  );
  return { code: "database_unavailable", text: sentences(effect, outage.cause) };
}

export const scriptMissing = (missing: Text): Text =>
  sentences(missing, text("Nothing runs until that is put right.", "Пока это не исправлено, запусков не будет."));

function unserved({ schedule, missing, leases, lackOf, eligible, now }: Present): Reason | null {
  if (missing) return { code: "script_missing", text: scriptMissing(missing) };
  return eligible.length > 0
    ? null
    : {
        code: "no_instance",
        text: noInstance({ ...schedule.definition, scripts_of: schedule.state.scripts_of }, leases, now, lackOf),
      };
}

/** Supplying what is missing would not be enough if the schedule also asks for an instance that doesn't exist. */
function misplacedToo({ schedule, missing, leases }: Present): Reason | null {
  const words = missing && unknownPlace(schedule.definition, leases);
  return words && { code: "no_instance", text: words };
}

export function timingFailure(schedule: Schedule, may_read_scripts: boolean): Text {
  const { state } = schedule;
  if (!usableTiming(schedule))
    return text(
      "This version of Tickwell can't compute its timing, so it has no ticks here. Upgrade, or change the timing.",
      "Эта версия Tickwell не может вычислить его время, поэтому срабатываний нет. Обновитесь или измените время.",
    );
  const error = quoting(may_read_scripts ? state.timing_error : null);
  return sentences(
    text(`Its timing query fails${error}`, `Запрос, задающий время, завершается ошибкой${error}`),
    state.rows?.length
      ? text(
          "The last good result stays in force until you fix the query or its connection.",
          "Пока вы не исправите запрос или подключение, действует последний удачный результат.",
        )
      : text(
          "It has no ticks until you fix the query or its connection.",
          "Пока вы не исправите запрос или подключение, срабатываний не будет.",
        ),
  );
}

const badTiming = ({ schedule, may_read_scripts }: Present): Reason | null =>
  schedule.state.timing_error || !usableTiming(schedule)
    ? { code: "bad_timing", text: timingFailure(schedule, may_read_scripts) }
    : null;

export function unavailableTarget({ target, opened_at }: Breaker, zone: string): Text {
  const since = zonedTime(zone, opened_at ?? 0);
  return text(
    `${target} has been unavailable since ${since}, so a circuit breaker pauses the runs that call it. Bring it back, and they resume by themselves.`,
    `${target} недоступен с ${since}, поэтому предохранитель приостанавливает обращения к нему. Восстановите его работу, и запуски продолжатся сами.`,
  );
}

function breakerOpen({ schedule, breaker, live }: Present): Reason | null {
  if (!breaker) return null;
  const run_id = live.find((run) => run.status === "paused")?.id;
  return { code: "breaker_open", text: unavailableTarget(breaker, schedule.definition.timezone), run_id };
}

/** Why a schedule that is switched on makes no ticks. */
function silence(facts: Present): Reason | null {
  const { schedule, cursor, last, live, now } = facts;
  const { definition, state } = schedule;
  const zone = definition.timezone;
  const timing = usableTiming(schedule);
  if (!timing) return null;
  const expected = timing.next(now);
  if (
    expected !== null &&
    expected <= cursor.settled_at &&
    cursor.settled_at > now + (definition.external ? EARLY_MS : SLACK_MS)
  ) {
    const reached = zonedTime(zone, cursor.settled_at);
    const jump = text(
      `The clock has jumped back: it had already reached ${reached}, and no tick is repeated. If it is wrong now, correct it; if it was wrong then, edit the timing to start afresh.`,
      `Часы перевели назад: они уже показывали ${reached}, а срабатывания не повторяются. Если часы врут сейчас, поправьте их; если врали тогда, измените время в расписании, и отсчёт начнётся заново.`,
    );
    return { code: "clock_jumped_back", text: jump, due_at: cursor.next_at ?? undefined };
  }
  if (definition.kind === "manual" || definition.kind === "after")
    return { ...withoutTicks(definition), run_id: last?.id };
  if (definition.kind === "webhook") return { ...WEBHOOK, run_id: last?.id };
  if (definition.kind === "watch") return watching(facts);
  if (definition.kind === "on_start") return { ...onStart(definition), run_id: last?.id };
  // A pause that has just run out has no next tick yet.
  if (cursor.next_at !== null || state.pause || state.timing_error || live.length > 0) return null;
  if (definition.kind !== "once" && definition.kind !== "query" && timing.previous(now + 1) !== null)
    return { code: "finished", text: noTicks(schedule), run_id: last?.id };
  if (definition.kind !== "once") return { code: "no_ticks", text: noTicks(schedule) };
  const at = Date.parse(String(definition.preset.at));
  const time = zonedTime(zone, at);
  const words = text(
    `Its only tick, at ${time}, has passed. To run it again, start it by hand or give it a new time.`,
    `Единственное срабатывание (${time}) уже прошло. Чтобы повторить, запустите вручную или задайте новое время.`,
  );
  return { code: "finished", text: words, run_id: last?.id, due_at: at };
}

export const onStart = ({ preset }: Schedule["definition"]): Reason => (preset.unless_cron_ran ? AT_BOOT : ON_START);

const AT_BOOT: Reason = {
  code: "on_start",
  text: text(
    "It has no ticks: it runs after each boot, except the one in which it was taken over from cron. To run it now, start it by hand.",
    "Расписание запускается после каждой загрузки машины, кроме той, в которой его перенесли из cron. Чтобы выполнить его сейчас, запустите вручную.",
  ),
};

const ON_START: Reason = {
  code: "on_start",
  text: text(
    "It has no ticks: it runs when an instance starts. To run it now, start it by hand.",
    "Расписание запускается не по времени, а при старте экземпляра. Чтобы выполнить его сейчас, запустите вручную.",
  ),
};

function noTicks({ definition, state }: Schedule): Text {
  if (definition.kind === "query" && !state.rows)
    return text("Its timing query has not answered yet.", "Запрос, задающий время, ещё не вернул результат.");
  if (state.rows?.length !== 0)
    return text(
      "Its timing has no more ticks. Change it.",
      "Срабатываний больше не будет. Измените время в расписании.",
    );
  const every = lasting(Number(definition.preset.refresh_seconds) * 1000);
  return text(
    `Its timing query returns no rows, so it has no ticks. Add rows: the query is repeated every ${every.en}.`,
    `Запрос, задающий время, не возвращает строк, поэтому срабатываний нет. Добавьте строки: запрос повторяется раз в ${every.ru}.`,
  );
}

export function untaken(zone: string, due_at: number): Reason {
  const time = zonedTime(zone, due_at);
  const words = text(
    `The tick at ${time} is due, and no instance has taken it yet. If that takes too long, missed_policy decides whether it still runs.`,
    `Срабатывание ${time} наступило, но его ещё не взял ни один экземпляр. Если это затянется, его судьбу решит missed_policy.`,
  );
  return { code: "pending", text: words, due_at };
}

function allClear(facts: Present): Reason {
  const { freezes, schedule, cursor, live, now } = facts;
  const zone = schedule.definition.timezone;
  const next_at = cursor.next_at ?? timingOf(schedule).next(now);
  if (next_at !== null && next_at < now - SLACK_MS) return untaken(zone, next_at);
  const freeze = next_at === null ? null : frozenAt(freezes, schedule, next_at);
  if (freeze && next_at !== null) return frozenTick(freeze, zone, next_at);
  const awaited = live.findLast((run) => run.detail.watch);
  const trouble = awaited ?? setbackOf(facts);
  const state = trouble
    ? toldOf(trouble, zone)
    : schedule.definition.external
      ? text(
          "It runs elsewhere, and no ping is due now.",
          "Задача выполняется в другом месте, и сигнала сейчас не ожидается.",
        )
      : text("Nothing is in its way.", "Расписанию ничто не мешает.");
  return {
    code: awaited ? "awaiting_ping" : "ok",
    text: sentences(state, nextTick(schedule, next_at)),
    run_id: trouble?.id,
    due_at: next_at ?? undefined,
  };
}
