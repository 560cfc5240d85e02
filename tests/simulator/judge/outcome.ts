// The judge knows the manual, and nothing of the engine. It has what people asked, the jobs' own ledger, and what the
// operations say once the story is over. This file gathers those.

import type { ChangeView, EventView } from "../../../src/model/views/history.ts";
import type { RunView } from "../../../src/model/views/runs.ts";
import type { ScheduleView } from "../../../src/model/views/schedules.ts";
import type { Feature } from "../feature.ts";
import type { Host } from "../machine/hosts.ts";
import type { Execution } from "../machine/jobs.ts";
import { kernel, sleep } from "../machine/kernel.ts";
import { Step } from "../step.ts";
import type { Asked, World } from "../world.ts";
import { ticksOf } from "./ticks.ts";

/** `order` tells which came first of those in one millisecond. */
type Change = ChangeView & { order: number };

/** A stretch of time in which a thing did not change, with its fields as the audit trail has them. */
export interface Era {
  from: number;
  to: number;
  /** The change that began it. */
  change: Change;
  deleted: boolean;
  is: Record<string, unknown>;
}

export interface Tick {
  at: number;
  /** False if the manual allows it to be there or not, as when it falls on the very moment of an edit. */
  sure: boolean;
  /** Why it must get no run, in the word that `why` has for that. */
  dropped?: string;
  era: Era;
}

/** All about one schedule. */
export interface Life {
  key: string;
  view: ScheduleView;
  eras: Era[];
  /** Oldest first. */
  runs: Run[];
  missed: EventView[];
  /** Null if the judge can't follow its timing. */
  ticks: Tick[] | null;
}

/** A run as the API shows it, with its times as numbers and what the ledger has for it. */
export type Run = RunView & {
  due: number;
  created: number;
  ended: number;
  executions: Execution[];
  life?: Life;
};

export const at = (time: string | null) => (time === null ? Infinity : Date.parse(time));

export function groupBy<T, K>(things: Iterable<T>, keyOf: (thing: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const thing of things) groups.get(keyOf(thing))?.push(thing) ?? groups.set(keyOf(thing), [thing]);
  return groups;
}

/** The eras that touch a stretch of time. */
export const during = ({ eras }: { eras: Era[] }, from: number, to = from) =>
  eras.filter((era) => era.from <= to && era.to >= from);

/** `changes` are oldest first. What none of them mentions is taken from `last`. */
function erasOf(all, last: object = {}): Era[] {
  // The params that a person gives to one run are no change of its schedule.
  const changes = all.map((change) => (change.action === "run_requested" ? { ...change, fields: [] } : change));
  let is = { ...last };
  for (const { fields } of changes.toReversed()) for (const { field, old } of fields) is[field] = old;
  let deleted = false;
  return changes.map((change, index) => {
    const { action, fields, at: when } = change;
    is = { ...is, ...Object.fromEntries(fields.map((each) => [each.field, each.new])) };
    deleted = action === "delete" || (deleted && action !== "restore" && action !== "create");
    return { from: at(when), to: at(changes[index + 1]?.at ?? null), change, deleted, is };
  });
}

export class Outcome {
  /** When every process was stopped to be judged. */
  readonly end = kernel.now;
  readonly step: Step;
  readonly lives = new Map<string, Life>();
  runs: Run[] = [];
  readonly by_uuid = new Map<string, Run>();
  readonly by_id = new Map<number, Run>();
  /** The audit trail, oldest first. */
  changes: Change[] = [];
  /** What the database did up to the end. */
  readonly work: { statements: number; rows: number };
  private readonly reader: Host;
  private readonly retries: Asked[];

  private constructor(readonly world: World) {
    this.step = new Step(world, "judge");
    this.work = { ...world.database.work };
    this.retries = world.asked.filter(({ operation, refusal }) => operation.startsWith("runs.retry") && !refusal);
    this.reader = world.addHost("judge", "reader");
  }

  static async read(world: World, features: Feature[]): Promise<Outcome> {
    const outcome = new Outcome(world);
    for (let tries = 0; !outcome.reader.services && tries < 1000; tries++) await sleep(1);
    await outcome.gather();
    for (const life of outcome.lives.values()) {
      life.ticks = ticksOf(life, outcome.end);
      for (const feature of features) life.ticks &&= feature.ticks?.(life.ticks, life, outcome) ?? life.ticks;
    }
    return outcome;
  }

  ask(operation: string, ...input: unknown[]) {
    return this.askAs(undefined, operation, ...input);
  }

  async askAs(team: string | undefined, operation: string, ...input: unknown[]) {
    const answer = await this.step.askAs({ host: this.reader, team }, operation, ...input);
    if (!answer) throw new Error(`The judge has no answer: ${this.world.lines.at(-1)?.text}`);
    return answer;
  }

  /** Every page of a list. Its query comes last. */
  async all(operation: string, ...input: unknown[]) {
    const items: unknown[] = [];
    for (let cursor: string | undefined; ; ) {
      const page = await this.ask(operation, ...input.slice(0, -1), { ...input.at(-1), limit: 1000, cursor });
      items.push(...page.items);
      cursor = page.next_cursor;
      if (!cursor) return items;
    }
  }

  /** Says that a promise is broken. `about` is a life, a run or an execution, and its jobs are shown in the story. */
  object(rule: string, about, text: string): void {
    const key = about?.key ?? about?.schedule_key ?? about?.params?.job;
    const due = about?.due ?? about?.due_at;
    const who = [key, about?.uuid && about.trigger && `run ${about.id}`, due && `due ${this.world.time(due)}`];
    const { life, executions, ...run } = about?.trigger ? about : {};
    if (run.id) this.world.tell(`The judge objects to ${JSON.stringify(run)}`, true);
    this.world.object(rule, about ? `${who.filter(Boolean).join(", ")}: ${text}` : text, key);
  }

  /** The past of each freeze, calendar or other thing that the audit trail follows, by its name. */
  erasOf(entity: string): Map<string, Era[]> {
    const changes = groupBy(
      this.changes.filter((each) => each.entity === entity),
      (each) => each.entity_id,
    );
    return new Map([...changes].map(([name, own]) => [name, erasOf(own)]));
  }

  /** Whether a fault, or one of these kinds, may have had a hand in what happened then. */
  troubled(from: number, to: number, fits = (_trouble) => true): boolean {
    const { troubles, patience_ms } = this.world;
    return troubles.some((each) => each.from <= to && each.to + patience_ms >= from && fits(each));
  }

  /** Whether the database may have forgotten what was written then, by being put back in time. */
  forgotten(from: number, to = from): boolean {
    return this.world.troubles.some((each) => each.kind === "rewind" && each.from <= to && each.to >= from);
  }

  /** Whether a person may have given this run another attempt. */
  retried(run: Run): boolean {
    return this.retries.some(({ operation, input, answered }) => {
      if (answered < run.created) return false;
      // Its answer may have been lost, so every run of that flow counts.
      const is_below =
        input[1]?.downstream && run.flow_id !== null && this.by_id.get(input[0])?.flow_id === run.flow_id;
      return is_below || operation === "runs.retryMany" || (operation === "runs.retry" && input[0] === run.id);
    });
  }

  private async gather(): Promise<void> {
    const schedules = [
      ...(await this.all("schedules.list", {})),
      ...(await this.all("schedules.list", { state: "deleted" })),
    ];
    this.changes = (await this.all("changes.list", {})).reverse().map((change, order) => ({ ...change, order }));
    const executions = groupBy(this.world.jobs.ledger, (each) => each.run_id);
    this.runs = (await this.all("runs.list", {})).reverse();
    for (const run of this.runs) {
      [run.due, run.created, run.ended] = [at(run.due_at), at(run.created_at), at(run.ended_at)];
      run.executions = executions.get(run.uuid) ?? [];
      this.by_uuid.set(run.uuid, run);
      this.by_id.set(run.id, run);
    }
    const runs = groupBy(this.runs, (run) => run.schedule_id);
    const changes = groupBy(
      this.changes.filter(({ entity }) => entity === "schedule"),
      (each) => each.schedule_id,
    );
    for (const view of schedules) {
      const eras = erasOf(changes.get(view.id) ?? [], { ...view, paused: Boolean(view.pause) });
      const missed = await this.all("schedules.events", view.id, { type: "missed" });
      const life = { key: view.key, view, eras, runs: runs.get(view.id) ?? [], missed, ticks: null };
      for (const run of life.runs) run.life = life;
      this.lives.set(view.key, life);
    }
  }
}
