import { type Text, text } from "../../language/text.ts";
import { DAY_MS } from "../fields.ts";
import { isFailure, type Run } from "../runs/run.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { zonedTime } from "../time-words.ts";
import { lastCheckWords } from "../triggers/check.ts";
import type { LastCheck } from "../triggers/terms.ts";
import type { TurnedAway } from "../triggers/webhook.ts";
import { type Reason, sentences } from "./reason.ts";

// What `why` says of webhooks and checks.

const SHOWN = 3;

export interface Triggers {
  turned_away?: TurnedAway[];
  /** Why its deliveries' signatures can't be checked. */
  keyless?: Text | null;
  check?: {
    last?: LastCheck;
    watch_at: number | null;
    /** Why no instance makes it. */
    untaken: Text | null;
  };
}

interface Facts extends Triggers {
  schedule: Schedule;
  live: Run[];
  last?: Run;
  now: number;
}

export const WEBHOOK: Reason = {
  code: "webhook",
  text: text(
    "It has no ticks: it runs once for each delivery to its webhook address.",
    "Своего времени у расписания нет: оно выполняется один раз на каждую доставку по адресу вебхука.",
  ),
};

export const WATCH: Reason = {
  code: "watch",
  text: text(
    "It has no ticks: it runs whenever its check passes and no run is unfinished.",
    "Своего времени у расписания нет: оно выполняется, когда проходит проверка и нет незавершённых запусков.",
  ),
};

export function watching({ schedule, check, live, last }: Facts): Reason {
  const zone = schedule.definition.timezone;
  const next = check?.watch_at != null && live.length === 0 ? zonedTime(zone, check.watch_at) : null;
  const words = sentences(
    WATCH.text,
    lastCheckWords(check?.last, zone),
    next && isFailure(last?.status)
      ? text("Its last run failed, so checks are rarer.", "Последний запуск не удался, поэтому проверки реже.")
      : null,
    next ? text(`The next is not before ${next}.`, `Следующая — не раньше ${next}.`) : null,
  );
  return { code: "watch", text: words, run_id: last?.id };
}

export const uncheckable = ({ check }: Facts): Reason | null =>
  check?.untaken ? { code: "check_broken", text: check.untaken } : null;

export const refusingSome = (secret: string, instance: string): Text =>
  text(
    `The instance "${instance}" lacks the secret ${secret}, and refuses the deliveries that reach it. Add the secret there.`,
    `У экземпляра «${instance}» нет секрета ${secret}, и он отклоняет доставки, которые к нему приходят. Добавьте секрет туда.`,
  );

export const refusingAll = (keyless: Text): Text =>
  sentences(
    keyless,
    text(
      "Every delivery is refused until that is put right.",
      "Пока это не исправлено, все доставки будут отклоняться.",
    ),
  );

export const unverifiable = ({ keyless }: Facts): Reason | null =>
  keyless ? { code: "script_missing", text: refusingAll(keyless) } : null;

/** The latest deliveries that gave no run, and a check that is broken. */
export function triggerTroubles({ schedule, turned_away = [], check, last, now }: Facts): Reason[] {
  const zone = schedule.definition.timezone;
  if (check?.last?.status === "broken") {
    const remedy = text("Mend the check in wait_for.", "Исправьте проверку в wait_for.");
    return [{ code: "check_broken", text: sentences(lastCheckWords(check.last, zone), remedy) }];
  }
  // After a day, a later run has made them old news. The schedule still lists them.
  const recent = turned_away.filter(({ at }) => at > Math.min(now - DAY_MS, last?.due_at ?? 0));
  return recent.slice(0, SHOWN).map(({ at, reason, words }) => {
    const time = zonedTime(zone, at);
    const fate =
      reason === "turned_down"
        ? text(`A delivery at ${time} was turned down:`, `Доставка ${time} отсеяна.`)
        : text(`A delivery at ${time} was refused.`, `Доставка ${time} отклонена.`);
    return { code: "turned_away", text: sentences(fate, words) };
  });
}
