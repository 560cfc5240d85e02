import type { Finished } from "../model/runs/lifecycle.ts";
import type { Run } from "../model/runs/run.ts";

const GENERATION = 10_000;

interface Report {
  attempt: number;
  started_at: number;
  /** Whether the attempt did any work. */
  worked: boolean;
  /** The report before it of a run with this id. */
  earlier: Report | undefined;
}

/**
 * The attempts whose results a worker has stored. A database that goes back in time shows some of them as running
 * again, and only this memory tells them from claims that have yet to reach the worker.
 */
export class Reported {
  /** Two generations. Each has its reports by the run's id, their number, and the latest start among them. */
  private newer = { reports: new Map<number, Report>(), count: 0, latest: 0 };
  private older = { reports: new Map<number, Report>(), count: 0, latest: 0 };
  /** Attempts that began before this are too old to be remembered one by one. */
  private horizon = 0;

  add(results: Finished[]): void {
    const { newer } = this;
    for (const { run, ending } of results) {
      const started_at = Number(run.started_at);
      const worked = ending.status !== "unstarted" && ending.status !== "paused";
      newer.reports.set(run.id, { attempt: run.attempt, started_at, worked, earlier: newer.reports.get(run.id) });
      newer.latest = Math.max(newer.latest, started_at);
    }
    newer.count += results.length;
    if (newer.count < GENERATION) return;
    this.horizon = this.older.latest;
    [this.older, this.newer] = [newer, { reports: new Map(), count: 0, latest: 0 }];
  }

  /** `key` is an `attemptKey`. */
  has(key: string, now: number): boolean {
    const [id = 0, attempt = 0, started_at = 0] = key.split("-").map(Number);
    return this.find(id, attempt, started_at) !== undefined || this.isTooOld(started_at, now);
  }

  hasRun({ id, attempt, started_at }: Run, now: number): boolean {
    return this.find(id, attempt, Number(started_at))?.worked ?? this.isTooOld(Number(started_at), now);
  }

  private find(id: number, attempt: number, started_at: number): Report | undefined {
    return (
      among(this.newer.reports.get(id), attempt, started_at) ?? among(this.older.reports.get(id), attempt, started_at)
    );
  }

  /** After the clock has jumped back behind the horizon, even a new attempt would seem old. */
  private isTooOld(started_at: number, now: number): boolean {
    return started_at < this.horizon && this.horizon <= now;
  }
}

function among(latest: Report | undefined, attempt: number, started_at: number): Report | undefined {
  let report = latest;
  while (report && (report.attempt !== attempt || report.started_at !== started_at)) report = report.earlier;
  return report;
}
