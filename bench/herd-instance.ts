// One process of a herd. It is compiled beforehand, because a TypeScript loader would add to the memory that is measured.
import { once } from "node:events";
import { memoryMb, Tally } from "./measure.ts";
import { openSystem, type Setup, type Timing } from "./systems/system.ts";

export interface Orders {
  setup: Setup;
  /** The schedules that it stores. */
  timings?: Timing[];
  works: boolean;
}

export interface Report {
  started: Float64Array;
  repeats: number;
  peak_mb: number;
}

async function begin({ setup, timings, works }: Orders): Promise<Tally> {
  const tally = new Tally(setup.count);
  const system = await openSystem(setup);
  if (timings) await system.schedule(timings);
  if (!works) process.exit(0);
  await system.work((index) => index < setup.count && tally.job(index));
  return tally;
}

process.on("disconnect", () => process.exit(0));
const tally = await begin((await once(process, "message"))[0]);
// The first message says that it is ready, and later ones how many jobs it has run.
let told = -1;
const telling = setInterval(() => {
  if (told < tally.seen) process.send?.(tally.seen);
  told = tally.seen;
}, 20);
await once(process, "message");
clearInterval(telling);
process.send?.({ started: tally.started, repeats: tally.repeats, peak_mb: memoryMb(process.pid, "VmHWM") });
