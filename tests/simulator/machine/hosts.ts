import { join } from "node:path";
import { PermanentError, TransientError } from "../../../src/executors/script-api.ts";
import { engineFor, schedulerOn } from "../../../src/library/scheduler.ts";
import { runAgent } from "../../../src/server/agent/agent.ts";
import keeperMain from "../../../src/server/keeper/main.ts";
import { serve } from "../../../src/server/serve.ts";
import { durable } from "./durable.ts";
import { ADDRESS, Network } from "./edges/network.ts";
import { Jobs } from "./jobs.ts";
import { type Computer, kernel, Process } from "./kernel.ts";
import { programs } from "./node/child_process.ts";

programs.set("server/keeper/main.js", keeperMain);

const DATABASE = "postgres://simulated/tickwell";
const RESTART_MS = 2000;

/** The body of every function script. */
const work = (context) =>
  new Promise((resolve, reject) => {
    const job = Jobs.current.begin("function", context, kernel.current, ({ outcome, result, process }) => {
      if (!process.alive) return;
      if (outcome === "success") resolve(context.params.silent ? undefined : result);
      else reject(outcome === "transient" ? new TransientError("Try again.") : new PermanentError("It failed."));
    });
    if (context.params.ms) context.signal.addEventListener("abort", () => job.stop(null));
  });

/** A computer with `tickwell serve`, `tickwell agent` or a program that uses the library, under a service manager. */
export class Host implements Computer {
  skew_ms = 0;
  process: Process | null = null;
  /** While this is set, the service manager starts it again whenever it ends. */
  wanted = false;
  /** A program's scheduler, once it has started. */
  scheduler;
  private engine;

  constructor(
    readonly name: string,
    readonly kind: "server" | "agent" | "program" | "reader",
    readonly settings: object,
    /** An agent's token, or the options of a program's function scripts by id. */
    readonly given: string | object,
  ) {}

  get data_dir(): string {
    return join(process.env.XDG_STATE_HOME as string, this.name);
  }

  /** What operations work on, if it can be asked now. */
  get services() {
    if (!this.process?.awake) return undefined;
    const engine = this.engine ?? Network.current.servers.get(this.process);
    return engine?.state === "stopping" ? undefined : engine;
  }

  /** Its keepers too. */
  get processes(): Process[] {
    return kernel.processes.filter((each) => each.computer === this && each.alive);
  }

  start(): void {
    this.wanted = true;
    if (this.process?.alive) return;
    const started = new Process(this.name, this);
    [this.process, this.engine, this.scheduler] = [started, undefined, undefined];
    started.once("exit", () => kernel.outside.after(RESTART_MS, () => this.wanted && this.start()));
    started.after(0, () =>
      this.main()
        .catch((error) => kernel.outside.emit("failure", started, "start", error))
        .finally(() => started.kill()),
    );
  }

  private async main(): Promise<void> {
    const flags = { ...this.settings, instance_id: this.name, data_dir: this.data_dir, log_level: "silent" } as const;
    if (this.kind === "agent")
      return runAgent({ url: new URL(ADDRESS), token: this.given, language: "en", flags, own_scripts_only: false });
    if (this.kind === "server") return serve({ files: [], flags: { ...flags, database: DATABASE }, read: {} });

    const engine = await engineFor({ ...flags, database: DATABASE });
    const scheduler = schedulerOn(engine, {});
    for (const [id, options] of Object.entries<object>(this.given)) scheduler.script(id, { ...options, run: work });
    if (this.kind === "program") scheduler.script("durable", { shared: true, run: durable });
    if (this.kind === "program") await scheduler.start();
    [this.engine, this.scheduler] = [engine, scheduler];
    await new Promise((resolve) => process.on("SIGTERM", resolve));
    await scheduler.stop();
  }
}
