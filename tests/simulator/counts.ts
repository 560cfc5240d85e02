import { createHash } from "node:crypto";
import type { Feature } from "./feature.ts";
import { isTick } from "./judge/ticks.ts";
import type { Played } from "./play.ts";

type Tally = Record<string, number>;

/** Every figure is a sum, so those of several runs can be added. */
export type Tallies = Record<"totals" | "stories" | "ticks" | "faults" | "operations" | "broken" | "cpu", Tally>;

function add(tally: Tally, name: string, count = 1): void {
  tally[name] = (tally[name] ?? 0) + count;
}

const figure = (count: number) => Math.round(count).toLocaleString("en");
const list = (entries: [string, number][]) => entries.map(([name, count]) => `${name} ${figure(count)}`).join(", ");

const TOTALS = [
  "stories",
  "ticks",
  "ticks that started",
  "crowds' ticks",
  "crowds' ticks that started",
  "pieces of work",
  "requests",
  "faults",
];

/** What the stories so far have been through. */
export class Counts {
  readonly tallies: Tallies;
  private readonly hash = createHash("sha256");
  private cpu = process.cpuUsage();

  constructor(features: Feature[], earlier: Tallies[]) {
    const zeros = (names: string[]) => Object.fromEntries(names.map((name) => [name, 0]));
    const names = features.map(({ name }) => name);
    const [totals, stories, ticks, cpu] = [TOTALS, names, names, ["seconds"]].map(zeros);
    this.tallies = { totals, stories, ticks, faults: {}, operations: {}, broken: {}, cpu };
    for (const [kind, tally] of earlier.flatMap(Object.entries))
      for (const name in tally) add(this.tallies[kind], name, tally[name]);
  }

  get ticks(): number {
    return this.tallies.totals.ticks;
  }

  add({ world, outcome }: Played, rule?: string): void {
    const { totals, stories, ticks, faults, operations, broken, cpu } = this.tallies;
    const asked = world.asked.filter(({ sent }) => sent < world.calm_at);
    const before = totals.ticks;
    totals.stories++;
    totals["pieces of work"] += world.jobs.ledger.length;
    totals.requests += asked.length;
    totals.faults += world.troubles.length;
    for (const life of outcome?.lives.values() ?? []) {
      const started = new Set(
        life.runs.filter((run) => isTick(run) && run.executions.length > 0).map(({ due }) => due),
      );
      for (const whose of life.key.startsWith("crowd-") ? ["", "crowds' "] : [""]) {
        totals[`${whose}ticks`] += life.ticks?.length ?? 0;
        totals[`${whose}ticks that started`] += started.size;
      }
    }
    for (const name of world.took_part) {
      add(stories, name);
      add(ticks, name, totals.ticks - before);
    }
    for (const { kind } of world.troubles) add(faults, kind);
    for (const { operation, answer } of asked) if (answer) add(operations, operation);
    if (rule) add(broken, rule);
    this.hash.update(world.hash());
    const { user, system } = process.cpuUsage(this.cpu);
    this.cpu = process.cpuUsage();
    cpu.seconds += (user + system) / 1e6;
  }

  progress(): string {
    return `${figure(this.ticks)} ticks, ${this.speed()}, ${figure(process.memoryUsage.rss() / 2 ** 20)} MiB.`;
  }

  print(in_full: boolean): void {
    const { totals, stories, ticks, faults, operations, broken } = this.tallies;
    if (in_full) {
      console.log(`Stories in which each feature and fault took part: ${list(Object.entries(stories))}.\n`);
      console.log(`Ticks of those stories: ${list(Object.entries(ticks))}.\n`);
      console.log(`Faults by kind: ${list(Object.entries(faults).sort())}.\n`);
      console.log(`Requests that succeeded: ${list(Object.entries(operations).sort())}.\n`);
    }
    console.log(`Played: ${list(Object.entries(totals))}.`);
    console.log(`CPU: ${this.speed()}.`);
    if (Object.keys(broken).length > 0) console.log(`Broken: ${list(Object.entries(broken))}.`);
    console.log(`Trace: ${this.hash.digest("hex").slice(0, 16)}`);
  }

  private speed(): string {
    const { seconds } = this.tallies.cpu;
    return `${seconds.toFixed(1)} s, or ${figure(this.ticks / seconds)} ticks a second`;
  }
}
