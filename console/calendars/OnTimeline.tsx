import { Link } from "@tanstack/react-router";
import { Snowflake } from "lucide-react";
import type { CSSProperties, ReactNode } from "react";
import type { OverviewView } from "../../src/model/views/overview.ts";
import { dateTime, epoch, MINUTE } from "../i18n/format.ts";
import { t } from "./words.ts";

type Timeline = OverviewView["timeline"];

/** Hatches the stretches of the timeline that freezes cover. */
export function FreezeBands({ freezes, buckets, bucket_minutes }: Timeline): ReactNode {
  const [start, length] = [epoch(buckets[0]?.at ?? 0), buckets.length * bucket_minutes * MINUTE];
  const place = (at: string): number => Math.min(Math.max((epoch(at) - start) / length, 0), 1);
  return freezes.map(({ name, from, to }) => (
    <span key={name} className="frozen" style={{ "--from": place(from), "--to": place(to) } as CSSProperties} />
  ));
}

/** Names them, and those that are still beyond the timeline's end. */
export function FreezeList({ freezes }: Timeline): ReactNode {
  return freezes.map(({ name, from, to, tags }) => (
    <p key={name} className="sentence muted">
      <Snowflake />
      <span>
        <Link to="/calendars" className="link">
          {t("freezeNamed", { name })}
        </Link>
        {`: ${dateTime(from)} – ${dateTime(to)} · ${tags.join(", ") || t("everything")}`}
      </span>
    </p>
  ));
}
