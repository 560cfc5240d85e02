import { type ResourceUsage, usageOf } from "../../model/runs/resources.ts";
import { HAS_PROC, listProcesses, memoryOf, type ProcessStat, preciseCpuMs, shareOf, statOf } from "./proc.ts";
import type { Counted } from "./spawn.ts";

// Measures jobs by reading /proc now and then. A job that ends before its first reading has cost next to nothing.

/** How often a job with a memory limit is read. Any other is read less often as it ages. */
const READ_MS = 100;
const SLOWEST_MS = 1000;
/** Readings take at most one part in so many of the runner's time. A limit is worth more than a figure. */
const RESTS = { limited: 5, unlimited: 50 };
/** While jobs start closer together than this, those with no limit wait for their reading, for `SLOWEST_MS` at most. */
const RUSH_MS = 10;

const meters = new Set<Meter>();
/** The job of each process that has been seen, as the pid of its leader. Other jobs' processes are read only once. */
let leaders = new Map<number, number>();
let timer: NodeJS.Timeout | undefined;
let startedAt = 0;

/** A job's processes are those of its session, and their children that have made a session of their own. */
function membersOf(due: Meter[]): Map<number, ProcessStat[]> {
  const watched = new Set([...meters].map((meter) => meter.leader));
  const members = new Map(due.map((meter) => [meter.leader, [] as ProcessStat[]]));
  const seen = new Map<number, number>();
  for (const pid of listProcesses()) {
    let leader = leaders.get(pid);
    const stat = leader === undefined || members.has(leader) ? statOf(pid) : undefined;
    if (leader === undefined && stat) {
      const above = seen.get(stat.parent) ?? leaders.get(stat.parent) ?? 0;
      leader = watched.has(above) ? above : stat.session;
    }
    if (leader === undefined) continue;
    seen.set(pid, leader);
    if (stat) members.get(leader)?.push(stat);
  }
  leaders = seen;
  return members;
}

function readAll(): void {
  const now = performance.now();
  const patience = now - startedAt < RUSH_MS ? SLOWEST_MS : 0;
  const due = [...meters].filter((meter) => meter.dueAt + (meter.limit ? 0 : patience) <= now);
  const members = due.length > 0 ? membersOf(due) : undefined;
  for (const meter of due) meter.read(members?.get(meter.leader) ?? []);
  const rest = (performance.now() - now) * RESTS[[...meters].some((meter) => meter.limit) ? "limited" : "unlimited"];
  timer = meters.size > 0 ? setTimeout(readAll, Math.min(Math.max(READ_MS, rest), 5 * SLOWEST_MS)) : undefined;
  // A pid may be another process's by the time that the next job is read.
  if (!timer) leaders.clear();
}

/** Between `vfork` and `exec` a child is in the memory of its parent, which waits. */
const isBorrowing = (child: ProcessStat, all: ProcessStat[]): boolean =>
  all.some(({ pid, state, footprint }) => pid === child.parent && state === "D" && footprint === child.footprint);

const cpuOf = (members: ProcessStat[]): number =>
  members.reduce((sum, each) => sum + (each.own_ms || preciseCpuMs(each.pid)) + each.children_ms, 0);

interface Watcher {
  limit: number | undefined;
  /** Whether its leader has done other tasks, which must not count. */
  warm: boolean;
  measured(usage: ResourceUsage): void;
  exceeded(pids: number[]): void;
}

/** What one job has used. */
export class Meter {
  readonly leader: number;
  readonly limit: number | undefined;
  dueAt: number;
  readonly #watcher: Watcher;
  readonly #began = performance.now();
  readonly #cpuBefore: number;
  #cpu = 0;
  #peak = 0;

  constructor(leader: number, watcher: Watcher) {
    this.leader = leader;
    this.limit = watcher.limit;
    this.dueAt = this.#began + READ_MS / 2;
    this.#watcher = watcher;
    const before = watcher.warm ? statOf(leader) : undefined;
    this.#cpuBefore = before ? before.own_ms + before.children_ms : 0;
    startedAt = this.#began;
    if (!HAS_PROC) return;
    leaders.set(leader, leader);
    meters.add(this);
    timer ??= setTimeout(readAll, READ_MS);
  }

  read(members: ProcessStat[]): void {
    const now = performance.now();
    this.dueAt = this.limit ? now : now + Math.min((now - this.#began) / 10, SLOWEST_MS);
    this.#cpu = Math.max(this.#cpu, cpuOf(members) - this.#cpuBefore);
    this.#readMemory(members.filter((each) => !isBorrowing(each, members)).map(({ pid }) => pid));
    const usage = usageOf(this.#cpu, this.#peak);
    if (usage) this.#watcher.measured(usage);
    if (this.limit && this.#peak > this.limit) this.#watcher.exceeded(members.map(({ pid }) => pid));
  }

  /** `counted` is given for a leader that has exited. One that lives on is read a last time. */
  end(counted: Counted | undefined): ResourceUsage | undefined {
    meters.delete(this);
    leaders.delete(this.leader);
    // A job that is over in a few of the kernel's steps would get a figure that means nothing.
    const alive = !counted && performance.now() - this.#began > READ_MS / 4 && statOf(this.leader);
    if (alive) this.#readMemory([this.leader]);
    const cpu = (alive ? cpuOf([alive]) : (counted?.cpu_ms ?? 0)) - this.#cpuBefore;
    return usageOf(Math.max(this.#cpu, cpu), this.#peak || (counted?.peak_bytes ?? 0));
  }

  #readMemory(pids: number[]): void {
    const each = pids.map(memoryOf);
    const most = each.reduce((sum, { held }) => sum + held, 0);
    let held = each.reduce((largest, one) => Math.max(largest, one.held), 0);
    // Shared pages matter only if there is more than one sizeable process, and they could make a new peak.
    if (most > this.#peak && most > held * 1.02) {
      const shares = (): number => pids.reduce((sum, pid) => sum + shareOf(pid), 0);
      const first = shares();
      // A process that ends during a reading is counted along with the heirs of its pages.
      held = Math.max(held, this.limit && first > this.limit ? Math.min(first, shares()) : first);
    }
    // The kernel's own mark catches a spike between readings, but may include files, so no job is stopped for it.
    const marks = this.limit || this.#watcher.warm ? [] : each.map(({ highest }) => highest);
    this.#peak = Math.max(this.#peak, held, ...marks);
  }
}
