// The entry point of a keeper's process. It is here because it joins worker/keeper/ with telemetry, which a worker may
// not import. File descriptor 3 leads to the worker that started it.

import { EventEmitter } from "node:events";
import { Socket } from "node:net";
import { messageOf } from "../../executors/outcomes.ts";
import { followedClock } from "../../model/cluster/clock.ts";
import type { Signals } from "../../model/cluster/signals.ts";
import { optimiseLater } from "../../packages/compiler.ts";
import { loadLosslessJson } from "../../packages/on-demand.cjs";
import { Keeper } from "../../worker/keeper/keeper.ts";
import type { Setup, ToKeeper } from "../../worker/keeper/protocol.ts";
import { WorkerLine } from "../../worker/keeper/worker-line.ts";

const line = new WorkerLine();
const clock = followedClock();
let opening: Promise<Keeper> | undefined;

async function open(setup: Setup): Promise<Keeper> {
  const { settings, traces } = setup;
  const signals: Signals = new EventEmitter();
  signals.on("notice", (_, message) => line.send({ type: "notice", message }));
  signals.on("failure", (name, error) => line.send({ type: "notice", message: `${name}: ${messageOf(error)}` }));
  const tracer = traces ? (await import("../../telemetry/tracer.ts")).createTracer(traces, settings, signals) : null;
  const keeper = new Keeper({ clock, settings, signals, tracer }, line, setup);
  await keeper.open();
  return keeper;
}

/** Keeps the order of what comes while the keeper is still opening. */
const whenOpen = (act: (keeper: Keeper) => void): void => void (opening?.then(act) ?? process.exit(0));

function receive(message: ToKeeper): void {
  if (message.type === "start") clock.set(Date.now() + message.clock_ms);
  if (message.type === "setup") opening = open(message.setup);
  else whenOpen((keeper) => keeper.receive(message));
}

optimiseLater();
// A result may need this after an upgrade has replaced the package's files.
loadLosslessJson();
process.stderr.on("error", () => {});
process.on("SIGHUP", () => {});
for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => whenOpen((keeper) => keeper.signalled()));
line.attach(new Socket({ fd: 3 }), receive, () => whenOpen((keeper) => keeper.workerGone()));
