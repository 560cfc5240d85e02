import { type ReactNode, useSyncExternalStore } from "react";
import type { RunSummary } from "../../src/model/views/runs.ts";
import { serverNow } from "../api/client.ts";
import { dateTime, duration, elsewhere, epoch, relative, span } from "../i18n/format.ts";
import { createStore } from "./store.ts";

const seconds = createStore(0);
setInterval(() => seconds.set(seconds.get() + 1), 1000);

/** Renders again only when the words change. */
const useTicking = (say: (now: number) => string): string =>
  useSyncExternalStore(seconds.subscribe, () => say(serverNow()));

/** The server's time. While `moving`, it renders again each second. */
export function useNow(moving: boolean): number {
  useSyncExternalStore(seconds.subscribe, () => moving && seconds.get());
  return serverNow();
}

export function Ago({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={dateTime(at, "short")}>
      {useTicking((now) => relative(epoch(at), now))}
    </time>
  );
}

/** In the viewer's zone, with the schedule's beside it where they differ. */
export function Moment({ at, zone, weekday }: { at: string; zone?: string | null; weekday?: "short" }): ReactNode {
  const there = zone && elsewhere(at, zone);
  return (
    <time dateTime={at} className="moment">
      <span>{dateTime(at, weekday)}</span>{" "}
      {there && (
        <span className="muted">
          <i>· </i>
          {there}
        </span>
      )}
    </time>
  );
}

function Elapsed({ since }: { since: string }): ReactNode {
  return useTicking((now) => span(now - epoch(since)));
}

/** How long it took, or has taken so far. */
export function Took({ run }: { run: Pick<RunSummary, "status" | "started_at" | "duration_ms"> }): ReactNode {
  if (run.status === "running" && run.started_at) return <Elapsed since={run.started_at} />;
  return run.duration_ms === null ? <span className="muted">—</span> : duration(run.duration_ms);
}
