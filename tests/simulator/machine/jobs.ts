import { kernel, type Process } from "./kernel.ts";

/** One piece of work that really began. The product never sees this record. */
export interface Execution {
  kind: "command" | "function" | "call";
  /** The run's UUID. */
  run_id: string;
  attempt: number;
  key: string | null;
  due_at: number;
  /**
   * `ms` is its longest duration, `fails` and `flaky` are chances, and a `stubborn` one ignores being stopped.
   * A `silent` function returns nothing, and its end then takes the product's shortest path.
   */
  params: { ms?: number; fails?: number; flaky?: number; stubborn?: true; silent?: true; job?: string; crowd?: true };
  upstream: Record<string, { run_id: string; status: string; result: unknown }>;
  env?: Record<string, string>;
  process: Process;
  began: number;
  ended: number | null;
  outcome: "success" | "error" | "transient" | "stopped" | null;
  /** It tells this execution from every other. */
  result: { execution: number };
}

/** What scripts do in a story: they take time, succeed or fail as their params say, and keep a ledger. */
export class Jobs {
  static current: Jobs;
  readonly ledger: Execution[] = [];
  /** What the runs of `durable` did. One attempt of those is several pieces of work. */
  readonly deeds = [];
  /** When each attempt that waited for a slot had been claimed, by its run's id and its start. */
  readonly claimed_ahead = new Map<string, number>();
  /** Those that have not ended. */
  readonly going = new Set<Execution>();
  /** Each hears of work as it begins. */
  readonly watchers = new Set<(execution: Execution) => unknown>();
  /** Once the faults are over, new work is quick and succeeds. */
  calm = false;
  private readonly repeats = new Map<string, number>();

  constructor(private readonly onChange: (execution: Execution) => void) {
    Jobs.current = this;
  }

  /** `place` is the process whose time it takes. */
  begin(kind: Execution["kind"], given, place: Process, onEnd: (execution: Execution) => void) {
    const { run_id, attempt, schedule_key: key, params, upstream, env } = given;
    const [due_at, process, result] = [Date.parse(given.due_at), kernel.current, { execution: this.ledger.length }];
    const begun = { run_id, attempt, key, due_at, params, upstream, env, process, result };
    const execution: Execution = { kind, ...begun, began: kernel.now, ended: null, outcome: null };
    this.ledger.push(execution);
    this.going.add(execution);
    this.onChange(execution);
    for (const watch of this.watchers) watch(execution);
    const end = (outcome: Execution["outcome"]) => {
      if (!this.going.delete(execution)) return;
      process.off("exit", kill);
      Object.assign(execution, { ended: kernel.now, outcome });
      this.onChange(execution);
      onEnd(execution);
    };
    const kill = () => end("stopped");
    if (kind !== "call") process.on("exit", kill);
    const [ms, outcome] = this.fateOf(execution);
    place.after(ms, () => end(outcome));
    const stop = (grace_ms: number | null) => {
      if (!params.stubborn) place.after(1, kill);
      else if (grace_ms !== null) place.after(grace_ms, kill);
    };
    return { kill, stop, execution };
  }

  private fateOf({ key, due_at, params }: Execution): [number, Execution["outcome"]] {
    const { ms = 0, fails = 0, flaky = 0, job } = params;
    if (this.calm || ms + fails + flaky === 0) return [0.1, "success"];
    const name = `${key ?? job} ${due_at}`;
    this.repeats.set(name, (this.repeats.get(name) ?? 0) + 1);
    const random = kernel.random.fork(`${name} ${this.repeats.get(name)}`);
    const outcome = random.chance(fails) ? "error" : random.chance(flaky) ? "transient" : "success";
    return [ms * (0.2 + 0.8 * random.next()), outcome];
  }
}
