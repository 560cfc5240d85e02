import { useMediaQuery } from "@mantine/hooks";
import { Link, useNavigate } from "@tanstack/react-router";
import type { CSSProperties, ReactNode } from "react";
import type { Status } from "../../src/model/runs/run.ts";
import type { OverviewView } from "../../src/model/views/overview.ts";
import { FreezeBands, FreezeList } from "../calendars/OnTimeline.tsx";
import { clock, dateTime, epoch, HOUR, MINUTE, number } from "../i18n/format.ts";
import { statusName } from "../i18n/terms.ts";
import { type Bar, Bars, type Key, Legend } from "../ui/Bars.tsx";
import { Section } from "../ui/Page.tsx";
import { type Tone, toneOf } from "../ui/Status.tsx";
import { PileUps } from "./PileUps.tsx";
import { useShortList } from "./short-list.tsx";
import { outcomeParts } from "./Trends.tsx";
import { t } from "./words.ts";

type Data = OverviewView["timeline"];
type Lane = NonNullable<Data["lanes"]>[number];

const has = (lane: Lane, tone: Tone): number => Number(lane.runs.some((run) => toneOf(run.status as Status) === tone));
const trouble = (lane: Lane): number => 2 * has(lane, "bad") + has(lane, "warn");
const marks = (lane: Lane): number => lane.runs.length + lane.upcoming.length;

function LaneRow({ lane, buckets }: { lane: Lane; buckets: Data["buckets"] }): ReactNode {
  const navigate = useNavigate();
  const place = (bucket: number): CSSProperties => ({ left: `${(bucket / buckets.length) * 100}%` });
  const when = (bucket: number): string => dateTime(buckets[bucket]?.at ?? 0);
  return (
    <li>
      <Link to={`/schedules/${lane.schedule_id}`} className="cut">
        {lane.name}
      </Link>
      {/* A shortcut for the mouse: the same runs are on the schedule's page. */}
      <div aria-hidden>
        {lane.upcoming.map(({ bucket }) => (
          <i key={bucket} data-tone="busy" style={place(bucket)} title={when(bucket)} />
        ))}
        {lane.runs.map(({ bucket, status, run_id }) => (
          <i
            key={bucket}
            data-run
            data-strong={status === "queued" || undefined}
            data-tone={toneOf(status as Status)}
            style={place(bucket)}
            title={`${when(bucket)} · ${statusName.or(status)}`}
            onPointerUp={() => navigate({ to: `/runs/${run_id}` })}
          />
        ))}
      </div>
    </li>
  );
}

export function Timeline({ timeline, now, slots }: { timeline: Data; now: string; slots: number }): ReactNode {
  const { buckets, bucket_minutes, estimated } = timeline;
  const navigate = useNavigate();
  const lanes = (timeline.lanes ?? []).filter(marks).sort((a, b) => trouble(b) - trouble(a) || marks(b) - marks(a));
  const [shown, more] = useShortList(lanes, 10);
  const size = bucket_minutes * MINUTE;
  // A label such as "12:00 PM" needs about 60 px, and a phone has 280 for two days.
  const hoursApart = useMediaQuery("(width <= 1100px)") ? 12 : 6;

  const bars = buckets.map((bucket): Bar => {
    const start = new Date(bucket.at);
    const until = new Date(start.getTime() + size).toISOString();
    const clearOfNow = Math.abs(start.getTime() - epoch(now)) > 1.5 * HOUR;
    const labelled = start.getHours() % hoursApart === 0 && start.getMinutes() < bucket_minutes && clearOfNow;
    return {
      title: `${dateTime(bucket.at, "short")}–${clock(until)}`,
      tick: labelled ? clock(bucket.at) : undefined,
      parts: [...outcomeParts(bucket), { name: t("upcoming"), tone: "busy", value: bucket.running }],
      notes: bucket.top.map(({ name, alike }) => (alike ? t("alike", { name, n: number(alike) }) : name)),
      open:
        bucket.at < now
          ? () => navigate({ to: "/runs", search: { ended_since: bucket.at, ended_until: until } })
          : undefined,
    };
  });
  const busiest = buckets.reduce((most, bucket) => (bucket.running > most.running ? bucket : most));
  const passed = (epoch(now) - epoch(buckets[0]?.at ?? now)) / (size * buckets.length);
  // Only lanes have these marks: the bars count runs that have ended.
  const legend: Key[] = [...(bars[0]?.parts ?? [])];
  if (lanes.some((lane) => lane.runs.some(({ status }) => status === "queued")))
    legend.push({ name: t("unstarted"), tone: "busy", strong: true });
  if (lanes.some((lane) => has(lane, "warn"))) legend.push({ name: t("delayed"), tone: "warn" });

  return (
    <Section title={t("timeline")} beside={<Legend parts={legend} />}>
      <div className="card">
        <div className="timeline" style={{ "--now": passed, "--buckets": buckets.length } as CSSProperties}>
          <FreezeBands {...timeline} />
          <span className="timeline-now">
            <span>{t("now")}</span>
          </span>
          <div className="timeline-total">
            <div className="wide">
              <strong>{t("all")}</strong>
              <p className="muted">{t("everyMinutes", { n: bucket_minutes })}</p>
              {busiest.running > 1 && (
                <p className="muted">
                  {t(slots > 0 ? "busiestOf" : "busiest", {
                    time: clock(busiest.at),
                    n: number(busiest.running),
                    slots: number(slots),
                  })}
                </p>
              )}
              {estimated && <p className="muted">{t("estimated")}</p>}
            </div>
            <Bars
              label={t("timeline")}
              bars={bars}
              height={84}
              limit={{ name: t("slots", { n: number(slots) }), value: slots, from: passed }}
            />
          </div>
          <ul className="lanes">
            {shown.map((lane) => (
              <LaneRow key={lane.schedule_id} lane={lane} buckets={buckets} />
            ))}
          </ul>
        </div>
        {more}
      </div>
      <PileUps {...timeline} />
      <FreezeList {...timeline} />
    </Section>
  );
}
