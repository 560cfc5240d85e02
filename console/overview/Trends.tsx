import type { ReactNode } from "react";
import type { OverviewView } from "../../src/model/views/overview.ts";
import { day, duration } from "../i18n/format.ts";
import { statusName } from "../i18n/terms.ts";
import { type Bar, Bars, type Part } from "../ui/Bars.tsx";
import { Section } from "../ui/Page.tsx";
import { t } from "./words.ts";

export const outcomeParts = (ended: OverviewView["counts"]["last_24_hours"]): Part[] => [
  { name: statusName("success"), tone: "good", value: ended.success },
  { name: t("notRun"), tone: "quiet", value: ended.skipped + ended.cancelled },
  { name: statusName("error"), tone: "bad", value: ended.error + ended.timeout },
];

export function Trends({ days }: Pick<OverviewView, "days">): ReactNode {
  const bars = (content: (each: OverviewView["days"][number]) => Pick<Bar, "parts" | "notes">): Bar[] =>
    days.map((each, at) => ({
      title: day(each.date, "UTC", "short"),
      tick: (days.length - at) % 7 === 2 ? day(each.date, "UTC") : undefined,
      ...content(each),
    }));
  const lateness = bars(({ lateness_avg_ms, lateness_max_ms }) => ({
    parts: [{ name: t("average"), tone: "busy", value: lateness_avg_ms ?? 0 }],
    notes: lateness_max_ms === null ? [] : [t("worst", { time: duration(lateness_max_ms) })],
  }));
  return (
    <div className="halves">
      <Section title={t("outcomes")}>
        <div className="card padded">
          <Bars label={t("outcomes")} bars={bars((each) => ({ parts: outcomeParts(each) }))} />
        </div>
      </Section>
      <Section title={t("lateness")}>
        <div className="card padded">
          <Bars label={t("lateness")} timed bars={lateness} />
        </div>
      </Section>
    </div>
  );
}
