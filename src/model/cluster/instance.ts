import type { FileProblem } from "../files/file.ts";
import type { ScriptSummary } from "../scripts/script.ts";

/** One process's membership of the cluster. */
export interface Lease {
  token: string;
  name: string;
  version: string;
  labels: string[];
  scheduling: boolean;
  http: boolean;
  concurrency: number;
  running: number;
  started_at: number;
  seen_at: number;
  expires_at: number;
  ended_at: number | null;
  /** Whether it left by itself or had to be cleared away. */
  end_reason: "stopped" | "lost" | null;
}

/** What a process has that others may not. */
export interface Offer {
  scripts: (ScriptSummary & { source: string })[];
  connections: string[];
  /** The content that it serves under each owner's name, and what is wrong with its files now. */
  files: { owner: string; hash: string; errors: FileProblem[] }[];
}

export const isLive = (lease: Lease, now: number): boolean => lease.ended_at === null && lease.expires_at > now;

export interface Placement {
  instance: string | null;
  labels: string[];
}

/** As one comparable value; null is anywhere. */
export const placementOf = ({ instance, labels }: Placement): string | null =>
  instance === null && labels.length === 0 ? null : JSON.stringify([instance, ...labels]);

export function readPlacement(placement: string | null): Placement {
  const [instance, ...labels]: [string | null, ...string[]] = JSON.parse(placement ?? "[null]");
  return { instance, labels };
}

/** A pin is an instance's name or, for an `on_start` run, one process's token. */
export function fits({ instance, labels }: Placement, lease: Pick<Lease, "token" | "name" | "labels">): boolean {
  const pinned = instance === null || instance === lease.name || instance === lease.token;
  return pinned && labels.every((label) => lease.labels.includes(label));
}
