import { type ReactNode, useEffect } from "react";
import type { RunView } from "../../src/model/views/runs.ts";
import type { ScheduleSnapshot } from "../../src/model/views/schedules.ts";
import { queryClient } from "../api/queries.ts";
import { type Fact, Section } from "../ui/Page.tsx";
import { Said } from "../ui/Said.tsx";
import { Moment } from "../ui/Time.tsx";
import { isEmpty, Value } from "../ui/Value.tsx";
import { t } from "./words.ts";

// What the pages of a schedule and a run show of checks and deliveries.

const LOOK_MS = 5000;

/** Checks and refused deliveries store no run, so the stream doesn't tell of them. */
export function useLookingAgain(path: "runs" | "schedules", wanted: boolean): void {
  useEffect(() => {
    if (!wanted) return;
    const isOwn = (key: unknown): boolean => new RegExp(`^${path}/[^/]+(/why)?$`).test(String(key));
    const look = (): unknown =>
      document.hidden || queryClient.invalidateQueries({ predicate: ({ queryKey }) => isOwn(queryKey[0]) });
    const timer = window.setInterval(look, LOOK_MS);
    return () => window.clearInterval(timer);
  }, [path, wanted]);
}

export const lastCheck = ({ last_check: last, timezone }: Pick<RunView, "last_check" | "timezone">): Fact => [
  t("lastCheck"),
  last && (
    <div className="wrap">
      <Moment at={last.at} zone={timezone} /> · {t(last.status)}
      {last.said && <p className="muted">{last.said}</p>}
    </div>
  ),
];

export function TurnedAway({ schedule: { turned_away, timezone } }: { schedule: ScheduleSnapshot }): ReactNode {
  if (!turned_away?.length) return null;
  return (
    <Section title={t("turnedAway")}>
      <div className="stack tight">
        {turned_away.map(({ at, reason, delivery, message }) => (
          <div key={`${at} ${reason} ${delivery}`} className="wrap">
            <Moment at={at} zone={timezone} /> · {t(reason === "turned_down" ? "turnedDown" : "refused")}
            <p className="muted">
              <Said text={message} />
            </p>
          </div>
        ))}
      </div>
    </Section>
  );
}

export function RunEvent({ run: { event } }: { run: RunView }): ReactNode {
  // A check that passes in silence leaves nothing to show.
  if (!event || Object.values(event).every(isEmpty)) return null;
  return (
    <Section title={t("event")}>
      <div className="card padded">
        <Value value={event} />
      </div>
    </Section>
  );
}
