// An agent is a worker that reaches the cluster over HTTP. This is its link, and `protocol.ts` is what is said.

import { randomUUID } from "node:crypto";
import { text } from "../../language/text.ts";
import type { FollowedClock } from "../../model/cluster/clock.ts";
import type { Lease } from "../../model/cluster/instance.ts";
import type { Settings } from "../../model/cluster/settings.ts";
import { isOutage, unavailable } from "../../model/errors.ts";
import { pieces } from "../../model/pieces.ts";
import type {
  BreakerOptions,
  BreakerPass,
  ChildrenAnswer,
  ChildrenBatch,
  StepRecord,
} from "../../model/runs/attempt.ts";
import type { Finished } from "../../model/runs/lifecycle.ts";
import type { FileChunk, FilesRequest, LogWrite } from "../../model/runs/log.ts";
import type { Run } from "../../model/runs/run.ts";
import type { Script } from "../../model/scripts/script.ts";
import type { Verdict } from "../../model/triggers/terms.ts";
import { thisBoot } from "../boot.ts";
import type { Beat, CheckWork, Link, Measured, Renewal, Taker } from "../link.ts";
import { AgentClaims, type AgentTaker } from "./claims.ts";
import type { Client } from "./client.ts";
import type { AgentJob, AttemptName, RequestOf } from "./protocol.ts";

export interface AgentHost {
  readonly settings: Settings;
  readonly clock: FollowedClock;
  /** The script that the job runs here. */
  scriptOf(job: AgentJob): Script | undefined;
  /** Called before a new lease is asked for, so that the next process knows of it even if this one dies now. */
  joining(token: string): void;
  /** Called when the servers ask for leases of another length. */
  leaseChanged(): void;
}

const nameOf = ({ id, attempt, started_at }: Pick<Run, keyof AttemptName>): AttemptName => ({
  id,
  attempt,
  started_at: started_at ?? 0,
});

export class HttpLink implements Link {
  readonly claims: AgentClaims;
  private readonly client: Client;
  private readonly host: AgentHost;
  private readonly addresses = new WeakMap<Run, AgentJob["status"]>();
  private lease: string | null = null;
  /** The token of the lease being asked for, and of those that lapsed before we learned that we had them. */
  private candidate: string | null = null;
  private unknown: string[] = [];
  private has_checks = false;

  constructor(client: Client, host: AgentHost) {
    this.client = client;
    this.host = host;
    this.claims = new AgentClaims(client);
  }

  async heartbeat(beat: Beat): Promise<Renewal | null> {
    const { renews, duration_ms, offer, previous: lapsed, draining, takeover, gone, ...about } = beat;
    const { dead = [], stopped, unsure, held = [] } = takeover ?? {};
    const request: RequestOf<"heartbeat"> = {
      lease: renews ?? this.propose(),
      joining: renews
        ? null
        : { dead: [...dead, ...this.unknown].slice(-100), stopped, unsure, lapsed, held, draining, boot: thisBoot() },
      about,
      duration_ms,
      gone,
      offer: offer && {
        ...offer,
        scripts: offer.scripts as NonNullable<RequestOf<"heartbeat">["offer"]>["scripts"],
        problems: offer.files.flatMap((each) => each.errors),
        own_scripts_only: offer.own_scripts_only === true,
      },
    };
    const sent = performance.now();
    const { renewal, now, lease_seconds, checks } = await this.client
      .post("heartbeat", request, { ms: Math.min(duration_ms / 3, 10_000) })
      .catch((error) => {
        this.claims.interrupt();
        throw error;
      });
    this.has_checks = checks === true;
    // The answer's time is a little old by now. Being behind is safe: nothing is seen to start early.
    if (performance.now() - sent < 1000 || !renews) this.host.clock.set(now);
    if (lease_seconds !== this.host.settings.lease_seconds) {
      this.host.settings.lease_seconds = lease_seconds;
      this.host.leaseChanged();
    }
    if (renews) return renewal;
    this.candidate = null;
    this.unknown = renewal ? [] : [...this.unknown, request.lease];
    if (!renewal) throw unavailable("lease_lapsed", text("Its new lease had lapsed.", "Его новая аренда уже истекла."));
    this.lease = renewal.token;
    return renewal;
  }

  async leave(lease: string, kept: boolean): Promise<void> {
    await this.client.post("leave", { lease, kept });
  }

  async claim(taker: Taker): Promise<number | null> {
    const again = await this.claims.pass(taker as AgentTaker, (jobs) => {
      for (const { run, status } of jobs) this.addresses.set(run, status);
      taker.start(jobs.map((job) => ({ ...job, script: this.host.scriptOf(job) })));
    });
    return again ? 0 : null;
  }

  async check({ token: lease }: Lease, verdicts: Verdict[], room: number): Promise<CheckWork> {
    if (!this.has_checks && verdicts.length === 0) return { checks: [], next_at: null };
    const parts = pieces(verdicts);
    for (const part of parts.slice(0, -1)) await this.client.post("check", { lease, verdicts: part, room: 0 });
    const { checks, next_at } = await this.client.post("check", { lease, verdicts: parts.at(-1) ?? [], room });
    return { checks: checks.map((job) => ({ ...job, script: this.host.scriptOf(job) })), next_at };
  }

  get waiting(): Link["waiting"] {
    return this.claims.full ? "runs" : null;
  }

  /** The open `wait` says when there are any. They are asked for afresh, since a run may have been retried since. */
  async cancelled(lease: string): ReturnType<Link["cancelled"]> {
    return this.claims.cancelled.length === 0 ? [] : (await this.client.post("cancelled", { lease })).runs;
  }

  async log(writes: LogWrite[]): Promise<void> {
    const small = writes.flatMap(({ run_id, chunks, files = [], draft, ...attempt }): RequestOf<"log">["writes"] => {
      const run = nameOf({ ...attempt, id: run_id });
      return [
        ...chunks.map(({ position, text, packed }) => ({ run, chunks: [{ position, text, packed }] })),
        ...files.map((file) => ({ run, chunks: [], files: [file] })),
        ...(draft ? [{ run, chunks: [], draft }] : []),
      ];
    });
    for (const piece of pieces(small)) await this.client.post("log", { lease: this.joined(), writes: piece });
  }

  async readFiles(run: Run, request: FilesRequest): Promise<FileChunk[]> {
    return (await this.client.post("files", { lease: this.joined(), run: nameOf(run), request })).chunks;
  }

  async saveSteps(run: Run, steps: StepRecord[]): Promise<void> {
    for (const piece of pieces(steps))
      await this.client.post("steps", { lease: this.joined(), run: nameOf(run), steps: piece });
  }

  async measured(batch: Measured[]): Promise<void> {
    const attempts = batch.map(({ run, usage }) => ({ run: nameOf(run), usage }));
    await this.client.post("usage", { lease: this.joined(), attempts });
  }

  async addChildren(run: Run, batch: ChildrenBatch): Promise<ChildrenAnswer> {
    return this.client.post("children", { ...batch, lease: this.joined(), run: nameOf(run) });
  }

  async timedOut(run: Run): Promise<void> {
    await this.client.post("timed-out", { lease: this.joined(), run: nameOf(run) });
  }

  async admitCall(run: Run, target: string, options: BreakerOptions): Promise<BreakerPass | null> {
    const call = { run: nameOf(run), target, options };
    if (!(await this.client.post("admit", { ...call, lease: this.joined() })).admitted) return null;
    return async (availability) =>
      (await this.client.post("called", { ...call, lease: this.joined(), availability })).void;
  }

  statusAddress(run: Run): AgentJob["status"] {
    return this.addresses.get(run) ?? { url: "", token: "" };
  }

  async finish(results: Finished[]): Promise<void> {
    for (const { run, steps } of results)
      if (steps)
        await this.saveSteps(run, steps).catch((error) => {
          // The result matters more than steps that the server refuses.
          if (isOutage(error)) throw error;
        });
    const named = results.map(({ run, ending, at, usage }) => ({
      run: nameOf(run),
      ending,
      at: Math.round(at),
      usage,
    }));
    for (const piece of pieces(named)) await this.client.post("finish", { lease: this.joined(), results: piece });
  }

  private propose(): string {
    const token = this.candidate ?? randomUUID();
    if (!this.candidate) this.host.joining(token);
    this.candidate = token;
    return token;
  }

  private joined(): string {
    if (this.lease) return this.lease;
    throw unavailable("not_joined", text("It has not joined a server yet.", "Он ещё не подключился к серверу."));
  }
}
