import type { KeyboardEvent, ReactNode } from "react";
import type { CalendarYear } from "../../src/model/views/calendars.ts";
import { weekdayName } from "../i18n/format.ts";
import { language } from "../i18n/language.ts";
import { t } from "./words.ts";

type Day = CalendarYear["days"][number];

const monthName = new Intl.DateTimeFormat(language, { month: "long", timeZone: "UTC" });
const dateName = new Intl.DateTimeFormat(language, { dateStyle: "full", timeZone: "UTC" });
const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -7, ArrowDown: 7 };

/** The Tab key stops once in each month, and the arrows walk through the days. */
function walk(event: KeyboardEvent<HTMLElement>): void {
  const step = STEPS[event.key];
  if (!step) return;
  event.preventDefault();
  const all = [...(event.currentTarget.closest(".year")?.querySelectorAll("button") ?? [])];
  all[all.indexOf(event.currentTarget as HTMLButtonElement) + step]?.focus();
}

function Month({ days, turn }: { days: Day[]; turn?: (day: Day) => void }): ReactNode {
  const first = new Date(days[0]?.date ?? 0);
  return (
    <div>
      <h3>{monthName.format(first)}</h3>
      <div className="month">
        {[1, 2, 3, 4, 5, 6, 7].map((weekday) => (
          <span key={weekday} className="muted" aria-hidden>
            {weekdayName(weekday).slice(0, 2)}
          </span>
        ))}
        {days.map((day, index) => {
          const label = `${dateName.format(new Date(day.date))}: ${day.name ?? t("working")}`;
          return (
            <button
              key={day.date}
              type="button"
              style={index === 0 ? { gridColumnStart: first.getUTCDay() || 7 } : undefined}
              tabIndex={index === 0 ? 0 : -1}
              title={label}
              aria-label={label}
              aria-disabled={!turn}
              data-off={!day.working || undefined}
              data-tone={day.usual ? undefined : day.working ? "good" : "bad"}
              onClick={() => turn?.(day)}
              onKeyDown={walk}
            >
              {index + 1}
            </button>
          );
        })}
      </div>
    </div>
  );
}

/** Without `turn`, the days are only shown. */
export function Year({ days, turn }: { days: Day[]; turn?: (day: Day) => void }): ReactNode {
  const months = [...new Set(days.map(({ date }) => date.slice(0, 7)))];
  return (
    <div className="year">
      {months.map((month) => (
        <Month key={month} days={days.filter(({ date }) => date.startsWith(month))} turn={turn} />
      ))}
    </div>
  );
}
