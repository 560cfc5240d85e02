import { lasting } from "../../language/duration.ts";
import { type Text, text } from "../../language/text.ts";
import { isAnswering, type Lease } from "../cluster/instance.ts";
import { isPinned } from "../cluster/placement.ts";
import { whyNot } from "../gate/gate.ts";
import { laneOf } from "../runs/lanes.ts";
import { judgeOverlap } from "../runs/overlap.ts";
import { isExecuting, latestAttempt, type Run } from "../runs/run.ts";
import { zonedTime } from "../time-words.ts";
import { limitWait } from "./limits.ts";
import type { Present } from "./present.ts";
import { type Reason, sentences } from "./reason.ts";

// What a schedule's unfinished runs wait for, and what they keep waiting.

export function noRoom({
  schedule,
  live,
  eligible,
  queue_depth,
  sees_all,
  script,
  usage,
  now,
  freezes,
  ticks_running,
}: Present): Reason | null {
  if (eligible.length === 0 || schedule.definition.external) return null;
  const facts = { now, freezes, siblings: new Map() };
  const waiting = live.find((run) => run.ready_at !== null && !whyNot(run, schedule, facts));
  const limited = waiting && limitWait(waiting, script, usage);
  if (waiting && limited) {
    const words = text(`Run #${waiting.id} ${limited.words.en}`, `Запуск #${waiting.id} ${limited.words.ru}`);
    return { code: limited.limit === "rate_limit" ? "rate_limit" : "pool_full", text: words, run_id: waiting.id };
  }
  const slots = eligible.reduce((sum, lease) => sum + lease.concurrency, 0);
  const full = eligible.every((lease) => (ticks_running.get(lease.token) ?? 0) >= lease.concurrency);
  const among_jobs = waiting !== undefined && laneOf(waiting) !== "ticks";
  if (waiting && queue_depth > slots && (full || among_jobs))
    return backlog(waiting, sees_all ? queue_depth : null, slots);
  if (among_jobs) return amongJobs(waiting);
  if (!full) return null;
  if (!waiting && live.some(isExecuting)) return null;
  const who = waiting
    ? text(`run #${waiting.id} waits for one`, `запуск #${waiting.id} ждёт`)
    : text("its next run would have to wait", "следующему запуску придётся ждать");
  const words = text(
    `Every slot is busy (${slots} of ${slots}), so ${who.en}. Raise "concurrency", add an instance, or cancel a run that hangs.`,
    `Все слоты заняты (${slots} из ${slots}), поэтому ${who.ru}. Увеличьте concurrency, добавьте экземпляр или отмените зависший запуск.`,
  );
  return { code: "pool_full", text: words, run_id: waiting?.id };
}

export function previousRunning({ schedule: { definition }, cursor, live, leases, now }: Present): Reason | null {
  const run = live.find(isExecuting);
  if (!run) return null;
  const silent = leases.find((lease) => lease.token === run.lease_token && !isAnswering(lease, now));
  if (silent)
    return { code: "previous_running", text: onSilentInstance(run, silent, definition.timezone), run_id: run.id };
  const judgement = judgeOverlap({ trigger: "schedule" }, definition, live);
  if (judgement.action === "accept" && !judgement.serial) return null;
  const took = lasting(now - (latestAttempt(run)?.started_at ?? now));
  const state =
    run.status === "awaiting"
      ? text(
          `Run #${run.id} has been waiting ${took.en} for its service to report back.`,
          `Запуск #${run.id} уже ${took.ru} ждёт отчёта от сервиса.`,
        )
      : text(
          `Run #${run.id} has been running on "${run.instance}" for ${took.en}.`,
          `Запуск #${run.id} выполняется на «${run.instance}» уже ${took.ru}.`,
        );
  const effect = {
    skip: text(
      "Ticks are skipped until it ends; cancel it if it hangs, or change overlap_policy.",
      "Пока он не завершится, срабатывания пропускаются; отмените его, если он завис, или измените overlap_policy.",
    ),
    accept: text(
      "New runs wait their turn until it ends; cancel it if it hangs.",
      "Пока он не завершится, новые запуски ждут очереди; отмените его, если он завис.",
    ),
    replace: text("The next tick will cancel it.", "Следующее срабатывание его отменит."),
  }[judgement.action];
  if (run.detail.each) {
    const apart = text("That holds back no other instance.", "Другим экземплярам он не мешает.");
    return { code: "previous_running", text: sentences(state, apart), run_id: run.id };
  }
  return { code: "previous_running", text: sentences(state, cursor.next_at === null ? null : effect), run_id: run.id };
}

function amongJobs(run: Run): Reason {
  const kind =
    laneOf(run) === "webhooks"
      ? text("webhooks", "вебхуков")
      : text("catch-ups, backfills and bulk retries", "запусков за прошлое время и массовых повторов");
  const words = text(
    `Run #${run.id} waits for one of the slots for ${kind.en}. Ticks have slots of their own. Raise "concurrency", or add an instance.`,
    `Запуск #${run.id} ждёт слота для ${kind.ru}. У срабатываний свои слоты. Увеличьте concurrency или добавьте экземпляр.`,
  );
  return { code: "pool_full", text: words, run_id: run.id };
}

/**
 * Says that a run waits for a slot. In a backlog slots are freed and filled many times a second, so this tells the
 * queue's length instead of their state.
 */
function backlog(run: Run, depth: number | null, slots: number): Reason {
  const [en, ru] = [depth?.toLocaleString("en") ?? "many", depth?.toLocaleString("ru") ?? "много"];
  const words = text(
    `Run #${run.id} is in a backlog: ${en} runs are waiting, and ${slots} can run at once. Raise "concurrency", add an instance, or cancel the runs that are not needed.`,
    `Запуск #${run.id} стоит в длинной очереди: запусков ждёт ${ru}, а слотов — ${slots}. Увеличьте concurrency, добавьте экземпляр или отмените лишние запуски.`,
  );
  return { code: "backlog", text: words, run_id: run.id };
}

export function onSilentInstance(run: Run, lease: Lease, zone: string): Text {
  const { name, seen_at, expires_at, left_at, keeps_jobs } = lease;
  const [since, until] = [zonedTime(zone, left_at ?? seen_at), zonedTime(zone, expires_at)];
  const state =
    left_at === null
      ? text(
          `Run #${run.id} was running on "${name}", which has not been heard from since ${since}.`,
          `Запуск #${run.id} выполнялся на «${name}», но тот не отвечает с ${since}.`,
        )
      : text(
          `Run #${run.id} was left running when "${name}" stopped, at ${since}.`,
          `Запуск #${run.id} продолжил выполняться, когда «${name}» остановился (${since}).`,
        );
  const outlook =
    keeps_jobs && isPinned(run)
      ? text(
          "It can start nowhere else, so it waits for that instance's word, its timeout or a cancel.",
          "Больше его запустить негде, поэтому он ждёт ответа этого экземпляра, своего тайм-аута или отмены.",
        )
      : text(
          `Unless it answers by ${until}, the attempt counts as lost.`,
          `Если он не ответит до ${until}, попытка будет считаться потерянной.`,
        );
  return sentences(state, outlook);
}
