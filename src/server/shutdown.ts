import type { Settings } from "../model/cluster/settings.ts";
import type { Signals } from "../model/cluster/signals.ts";
import type { Worker } from "../worker/worker.ts";
import { count } from "./reports.ts";

/** Under `npm start`, one signal arrives twice: from the terminal or the service manager, and from npm. */
const ECHO_MS = 100;

interface Stoppable {
  worker: Worker;
  settings: Settings;
  signals: Signals;
}

/** What signals mean to a server or an agent. SIGTERM leaves kept jobs running. Ctrl-C and a second signal stop them. */
export class Shutdown {
  readonly asked: Promise<void>;
  /** Set once there is something to stop. */
  target: Stoppable | null = null;
  private first: { signal: NodeJS.Signals; at: number } | null = null;
  private ask = (): void => {};

  constructor() {
    this.asked = new Promise((resolve) => {
      this.ask = resolve;
    });
    for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, this.receive);
  }

  get signalled(): boolean {
    return this.first !== null;
  }

  /** A start that fails leaves the jobs that it found as they are, too. */
  get keeps_jobs(): boolean {
    return this.first === null || (this.first.signal === "SIGTERM" && this.target?.settings.keep_jobs === true);
  }

  /** Call last. */
  done(): void {
    for (const signal of ["SIGTERM", "SIGINT"]) process.off(signal, this.receive);
    const { runs = [], pids = [] } = this.target?.worker.left_running ?? {};
    if (runs.length === 0) return void (this.signalled && this.say("Stopped."));
    const names = runs.slice(0, 5).join(", ") + (runs.length > 5 ? ", …" : "");
    this.say(
      `Stopped, with ${count(runs.length, "run")} still going: ${names}. The next start here takes over. To stop the work instead: kill ${pids.join(" ")}`,
    );
  }

  private say(message: string): void {
    this.target?.signals.emit("notice", "info", message);
  }

  private readonly receive = (signal: NodeJS.Signals): void => {
    const { first, target } = this;
    if (first) {
      if (signal !== first.signal || performance.now() - first.at > ECHO_MS) target?.worker.hurry();
      return;
    }
    this.first = { signal, at: performance.now() };
    const awaited = target?.worker.toStop(this.keeps_jobs).length ?? 0;
    const waiting = ` Waiting up to ${target?.settings.shutdown_seconds} s for ${count(awaited, "run")}; a second signal hurries.`;
    this.say(`Stopping.${awaited > 0 ? waiting : ""}`);
    this.ask();
  };
}
