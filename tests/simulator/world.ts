import { createHash } from "node:crypto";
import type { ScheduleView } from "../../src/model/views/schedules.ts";
import { agentOfToken, answerAgent } from "../../src/service/cluster/agents.ts";
import type { Feature } from "./feature.ts";
import { Database } from "./machine/edges/database.ts";
import { Network } from "./machine/edges/network.ts";
import { Host } from "./machine/hosts.ts";
import { Jobs } from "./machine/jobs.ts";
import { kernel } from "./machine/kernel.ts";
import type { Step } from "./step.ts";
import type { Story } from "./story.ts";

export const [SECOND, HOUR, DAY] = [1000, 3_600_000, 86_400_000];
export const iso = (at: number) => new Date(at).toISOString();

/** One operation that a person asked for. With neither an answer nor a refusal, it may or may not have been done. */
export interface Asked {
  operation: string;
  input: unknown[];
  team?: string;
  sent: number;
  answered: number;
  answer?: object;
  refusal?: string;
}

/** A time in which the promises are weaker. */
export interface Trouble {
  kind: string;
  /** Null if it befell all. */
  host: Host | null;
  from: number;
  to: number;
}

/** A program's function scripts. The scripts `cmd`, `cmd-again` and so on are stored commands with the same options. */
export const SCRIPT_OPTIONS = {
  "": { shared: true },
  "-again": { shared: true, idempotent: true },
  "-limited": { shared: true, max_concurrency: 2 },
  "-rated": { shared: true, rate_limit: { max: 3, per_seconds: 2 } },
  "-guarded": { shared: true, breaker: { key: "target", failures: 2, cooldown_seconds: 2, max_cooldown_seconds: 4 } },
};
const FUNCTIONS = Object.fromEntries(Object.entries(SCRIPT_OPTIONS).map(([end, options]) => [`fn${end}`, options]));

/** All that one story has: its hosts, what people know and have asked, and what has been told so far. */
export class World {
  readonly hosts: Host[] = [];
  readonly database: Database;
  readonly network: Network;
  readonly jobs: Jobs;
  readonly settings: { lease_seconds: number; concurrency: number; [name: string]: unknown };
  readonly beat_ms: number;
  /** How long the cluster may take to notice anything, even a host's death. */
  readonly patience_ms: number;
  /** The schedules that people know of, by key, each as it was last shown to them. */
  readonly schedules = new Map<string, ScheduleView>();
  /** The ids of the scripts that schedules and jobs are given. */
  readonly scripts = new Set<string>();
  readonly asked: Asked[] = [];
  readonly troubles: Trouble[] = [];
  /** `minor` lines are left out of a short story. */
  readonly lines: { at: number; text: string; minor: boolean; key?: string | null }[] = [];
  readonly objections: { rule: string; text: string; key?: string }[] = [];
  /** Each hears of a request just before it is sent. */
  readonly onAsk: ((step: Step, input: unknown[], host: Host) => void)[] = [];
  /** The features that have set something up, made a move or given a schedule its fields. */
  readonly took_part = new Set<string>();
  /** The features whose set-up is in the story. Only these give fields. */
  readonly features: Feature[];
  readonly moving: Promise<unknown>[] = [];
  /** The key of the schedule that people changed last. */
  last_changed?: string;
  /** When the faults ended. */
  calm_at = Infinity;

  constructor(readonly story: Story) {
    const random = kernel.random.fork("world");
    const days = story.tempo === "days";
    this.features = story.steps.filter(({ at }) => at === null).map(({ feature }) => feature);
    this.beat_ms = days ? 6 * HOUR : SECOND;
    const [lease_seconds, slots] = [days ? 86_400 : random.of(9, 12), random.of(2, 5, 50, 50)];
    this.settings = {
      lease_seconds,
      concurrency: story.features.some(({ name }) => name === "crowd") && random.fork("room").chance(0.7) ? 50 : slots,
      kill_grace_seconds: 1,
      shutdown_seconds: 2,
      timezone: "UTC",
    };
    this.patience_ms = (this.settings.lease_seconds + (days ? 86_400 : 15)) * SECOND;
    this.database = new Database(random.of(0.2, 1, 5));
    this.database.poll_ms = days ? 8 * HOUR : 0;
    this.network = new Network(async (services, token, ...request) =>
      answerAgent(services, await agentOfToken(services, token), ...request),
    );
    this.jobs = new Jobs(({ key, params, due_at, attempt, process, outcome }) => {
      if (params.crowd) return;
      const what = `${key ?? params.job ?? "a job"}, due ${this.time(due_at)}, attempt ${attempt}`;
      this.tell(`  ${what}: ${outcome ?? `starts on ${process.name}`}`, true, key ?? params.job);
    });
  }

  time(at: number): string {
    return iso(at)
      .slice(this.story.tempo === "days" ? 5 : 11, 23)
      .replace("T", " ")
      .replace(".000", "");
  }

  tell(text: string, minor = false, key?: string | null): void {
    this.lines.push({ at: kernel.now, text, minor, key });
  }

  object(rule: string, text: string, key?: string): void {
    this.objections.push({ rule, text, key });
  }

  /** Lets a move go on beside the others. The calm waits for it. */
  meanwhile(move: Promise<unknown>): void {
    this.moving.push(move.catch((error) => this.object("no crash", error.stack)));
  }

  addHost(name: string, kind: Host["kind"], settings = {}, token?: string): Host {
    const host = new Host(name, kind, { ...this.settings, ...settings }, token ?? (kind === "reader" ? {} : FUNCTIONS));
    this.hosts.push(host);
    if (this.database.alone && this.workers.filter((each) => each.kind !== "agent").length > 1)
      throw new Error("A feature that adds an instance must be named in play.ts, which thinks that there is only one.");
    this.tell(
      `The ${kind} ${name} starts${Object.keys(settings).length ? `: ${JSON.stringify(settings)}` : "."}`,
      kind === "reader",
    );
    host.start();
    return host;
  }

  /** The hosts that run things. */
  get workers(): Host[] {
    return this.hosts.filter(({ kind }) => kind !== "reader");
  }

  hash(): string {
    return createHash("sha256")
      .update(JSON.stringify([kernel.digest, this.lines]))
      .digest("hex")
      .slice(0, 16);
  }
}
