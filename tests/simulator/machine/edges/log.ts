import { Jobs } from "../jobs.ts";
import { kernel } from "../kernel.ts";

/** What a process would log is told to the story instead. */
export function logSignals(_logger, { signals }): void {
  const { current, outside } = kernel;
  signals.on("failure", (part, error) => outside.emit("failure", current, part, error));
  signals.on("attempt_started", ({ run, started_at }) => {
    if (started_at > run.started_at) Jobs.current.claimed_ahead.set(`${run.id} ${started_at}`, run.started_at);
  });
  signals.on("notice", (level, message) => level === "info" || outside.emit("notice", current, message));
}
