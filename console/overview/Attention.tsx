import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { AttentionKind, OverviewView } from "../../src/model/views/overview.ts";
import { number, said } from "../i18n/format.ts";
import { Section } from "../ui/Page.tsx";
import { Notice, ToneIcon } from "../ui/Status.tsx";
import { Ago } from "../ui/Time.tsx";
import { DismissFailure, MissedButtons } from "./MissedButtons.tsx";
import { useShortList } from "./short-list.tsx";
import { attentionName, t } from "./words.ts";

type Item = OverviewView["attention"]["items"][number];

/** These may still mend by themselves, or have done no harm yet. */
const WARNINGS: AttentionKind[] = ["approval", "retrying", "slow", "stuck", "breaker_open", "calendar_ending"];

function pageOf({ kind, title, run_id, schedule_id }: Item): string {
  if (run_id !== null) return `/runs/${run_id}`;
  if (kind === "calendar_ending" && schedule_id === null) return `/calendars/${title}`;
  return schedule_id === null ? "/instances" : `/schedules/${schedule_id}`;
}

const LISTS: Partial<Record<AttentionKind, { to: string; search?: Record<string, string> }>> = {
  failed: { to: "/runs", search: { tab: "failed" } },
  backfill_failed: { to: "/runs", search: { tab: "failed" } },
  retrying: { to: "/runs", search: { tab: "retrying" } },
  slow: { to: "/runs", search: { tab: "running" } },
  stuck: { to: "/runs", search: { tab: "running" } },
  approval: { to: "/runs", search: { tab: "held" } },
  overdue: { to: "/runs", search: { tab: "queued" } },
  script_missing: { to: "/schedules", search: { state: "broken" } },
  bad_timing: { to: "/schedules", search: { state: "broken" } },
};

/** The list that holds the rest of the first kind that is cut short. */
function restOf(items: Item[], totals: OverviewView["attention"]["totals"]): { to: string } {
  const cut = items.find(({ kind }) => totals[kind] > items.filter((item) => item.kind === kind).length);
  return (cut && LISTS[cut.kind]) ?? { to: "/schedules" };
}

export function Attention({ attention: { items, total, totals } }: Pick<OverviewView, "attention">): ReactNode {
  const [shown, more] = useShortList(items, 6);
  if (total === 0) return <Notice tone="good">{t("calm")}</Notice>;
  return (
    <Section title={t("attention")} beside={<span className="muted grow">{number(total)}</span>}>
      <div className="card">
        <ul className="attention">
          {shown.map((item) => (
            <li key={[item.kind, item.title, item.schedule_id, item.run_id].join()}>
              <Link to={pageOf(item)}>
                <span className="status">
                  <ToneIcon tone={WARNINGS.includes(item.kind) ? "warn" : "bad"} />
                  {attentionName(item.kind)}
                </span>
                <strong className="cut">{item.title}</strong>
                <span className="muted cut" title={said(item.message)}>
                  {said(item.message)}
                </span>
                <span className="muted figure">{item.since && <Ago at={item.since} />}</span>
              </Link>
              {item.kind.endsWith("failed") && <DismissFailure run_id={Number(item.run_id)} />}
              {item.kind === "missed" && (
                <MissedButtons schedule_id={Number(item.schedule_id)} external={item.external} />
              )}
            </li>
          ))}
        </ul>
        {more}
      </div>
      {total > items.length && (
        <Link className="link" {...restOf(items, totals)}>
          {t("unlisted", { n: number(total - items.length) })}
        </Link>
      )}
    </Section>
  );
}
