import { lasting } from "../../language/duration.ts";
import { type Text, text } from "../../language/text.ts";
import { HOLDS } from "../gate/gate.ts";
import { isStoppedRetry } from "../runs/outcome.ts";
import { firstAttempt, hasEnded, latestAttempt, type Run, type Trigger } from "../runs/run.ts";
import { zonedTime } from "../time-words.ts";
import { lastCheckWords } from "../triggers/check.ts";
import { answerWords } from "./approval.ts";
import { pingWords } from "./external.ts";
import { quotingError, type Reason, sentences } from "./reason.ts";
import { wasSkipped } from "./skips.ts";

// What became of one run.

const HOW: Partial<Record<Trigger, Text>> = {
  catch_up: text(" as a catch-up", " с опозданием"),
  backfill: text(" as a backfill", " за прошлый период"),
  manual: text(" by hand", " вручную"),
  webhook: text(" for a delivery", " по вебхуку"),
  watch: text(" after its check", " после проверки"),
};

export function runReason(run: Run, zone: string): Reason {
  const reason = fateOf(run, zone);
  return { ...reason, text: sentences(reason.text, answerWords(run, zone)) };
}

/** It had started, and was skipped while it waited to go on or to run again. */
const isSkippedLater = (run: Run): boolean =>
  firstAttempt(run) !== undefined && run.detail.reason !== "script" && !run.detail.watch;

function skippedLaterWords(run: Run): Text {
  const { en, ru } = wasSkipped(run);
  if (run.started_at !== null) return text(en, `был ${ru}`);
  return latestAttempt(run)?.status === "success"
    ? text(`succeeded. Its retry ${en}`, `успешно завершился. Повтор ${ru}`)
    : text(`did not succeed. Its retry ${en}`, `не завершился успешно. Повтор ${ru}`);
}

function fateOf(run: Run, zone: string): Reason {
  const about = { run_id: run.id, due_at: run.due_at };
  const first = firstAttempt(run);
  const due = zonedTime(zone, run.due_at);
  const name = text(`Run #${run.id}, due at ${due},`, `Запуск #${run.id}, назначенный на ${due},`);
  const tell = (code: Reason["code"], { en, ru }: Text): Reason => ({
    code,
    text: text(`${name.en} ${en}`, `${name.ru} ${ru}`),
    ...about,
  });
  const checked =
    run.detail.check && (run.hold?.kind === "condition" || run.detail.reason === "unmet")
      ? lastCheckWords(run.detail.check.last, zone)
      : null;
  if (run.status === "skipped" && !isSkippedLater(run)) return tell("skipped", sentences(wasSkipped(run), checked));
  if (run.detail.watch) return tell(run.status === "awaiting" ? "awaiting_ping" : "ran", outcomeWords(run, zone));
  if (!first && run.status === "cancelled") {
    const { en, ru } = outcomeWords(run, zone);
    return tell("skipped", text(`never started: it ${en}`, `так и не начался: он ${ru}`));
  }
  if (!first) {
    const waiting = text("has not started yet.", "ещё не начался.");
    const start = zonedTime(zone, run.start_at);
    const later = text(`It may start from ${start}.`, `Он может начаться с ${start}.`);
    const held = run.hold && HOLDS[run.hold.kind].words(run, null, run.hold);
    const cause = held ? text(`It ${held.en}`, `Он ${held.ru}`) : run.start_at > run.due_at ? later : null;
    return tell("pending", sentences(waiting, cause, checked));
  }
  const [started, how] = [zonedTime(zone, first.started_at), HOW[run.trigger]];
  const end = run.status === "skipped" ? skippedLaterWords(run) : outcomeWords(run, zone);
  const where = text(`${how?.en ?? ""} on "${first.instance}"`, `${how?.ru ?? ""} на «${first.instance}»`);
  return {
    code: "ran",
    text: text(
      `Run #${run.id} started${where.en} at ${started} and ${end.en}`,
      `Запуск #${run.id} начался${where.ru} ${started} и ${end.ru}`,
    ),
    ...about,
  };
}

export function stoppedRetryWords(run: Run): Text | null {
  const by = run.detail.cancelled_by;
  return isStoppedRetry(run) ? text(`Its retry was stopped by ${by}.`, `Повтор остановлен (${by}).`) : null;
}

/** The rest of a sentence whose subject is the run. */
export function outcomeWords(run: Run, zone: string): Text {
  const pinged = pingWords(run, zone);
  if (pinged) return pinged;
  const took = lasting((run.ended_at ?? 0) - (run.started_at ?? 0));
  const attempt = run.attempt > 1 ? text(` on attempt ${run.attempt}`, ` с ${run.attempt}-й попытки`) : text("", "");
  const tries = run.attempt > 1 ? text(` after ${run.attempt} attempts`, ` (попыток: ${run.attempt})`) : text("", "");
  const error = quotingError(run);
  const { cancelled_by: by, replaced_by } = run.detail;
  const stopped = stoppedRetryWords(run);
  if (stopped && run.status !== "success")
    return sentences(text(`failed${error.en}`, `завершился ошибкой${error.ru}`), stopped);
  if (run.status === "cancelled" && replaced_by)
    return text(
      `had not finished when run #${replaced_by} came, so cancel_previous stopped it.`,
      `не успел завершиться до запуска #${replaced_by} и остановлен правилом cancel_previous.`,
    );
  if (run.hold?.kind === "flow" && !hasEnded(run)) return HOLDS.flow.words(run, null, run.hold);
  switch (run.status) {
    case "success":
      return sentences(
        text(`succeeded${attempt.en} in ${took.en}.`, `успешно завершился${attempt.ru} за ${took.ru}.`),
        stopped,
      );
    case "error":
      return text(`failed${tries.en}${error.en}`, `завершился ошибкой${tries.ru}${error.ru}`);
    case "timeout":
      return text(
        `timed out after ${took.en}. If it needs longer, raise timeout_seconds.`,
        `прерван по тайм-ауту через ${took.ru}. Если ему нужно больше времени, увеличьте timeout_seconds.`,
      );
    case "cancelled":
      return text(`was cancelled${by ? ` by ${by}` : ""}.`, `был отменён${by ? ` (${by})` : ""}.`);
    case "retrying": {
      if (run.hold?.kind === "approval")
        return text("waits for approval of its next attempt.", "ждёт одобрения следующей попытки.");
      if (latestAttempt(run)?.status === "success")
        return text("has succeeded, and waits to run again.", "завершился успешно и ждёт повтора.");
      const next = zonedTime(zone, run.start_at);
      return text(
        `failed${error.en} The next attempt is at ${next}.`,
        `не удался${error.ru} Следующая попытка — ${next}.`,
      );
    }
    case "queued": {
      if (run.hold) return HOLDS[run.hold.kind].words(run, null, run.hold);
      const next = zonedTime(zone, run.start_at);
      return text(`is waiting, to go on from ${next}.`, `ждёт, чтобы продолжиться с ${next}.`);
    }
    case "awaiting":
      return text("is waiting for the service to report back.", "ждёт отчёта от сервиса.");
    case "paused":
      return text("is paused by a circuit breaker.", "приостановлен предохранителем.");
    case "skipped":
      return text("was skipped.", "был пропущен.");
    default:
      return text("is still running.", "ещё выполняется.");
  }
}
