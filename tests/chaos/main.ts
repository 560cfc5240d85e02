// npm run chaos -- [--engine postgres|sqlite] [--seed N] [--faults N] [--schedules N] [--functions N] [--gap MS]
//   [--break fence|takeover]
import { parseArgs } from "node:util";
import { chaos, type Options } from "./chaos.ts";

const { values } = parseArgs({
  options: {
    engine: { type: "string", default: "postgres" },
    seed: { type: "string", default: "1" },
    faults: { type: "string", default: "208" },
    schedules: { type: "string", default: "30" },
    functions: { type: "string", default: "400" },
    gap: { type: "string", default: "2500" },
    break: { type: "string", multiple: true },
  },
});
const started = Date.now();
const { violations, folder, ...result } = await chaos({
  engine: values.engine === "sqlite" ? "sqlite" : "postgres",
  seed: Number(values.seed),
  faults: Number(values.faults),
  schedules: Number(values.schedules),
  functions: Number(values.functions),
  gap_ms: Number(values.gap),
  broken: values.break as Options["broken"],
  report: console.log,
});

const ticks = result.runs + result.missed;
console.log({ seconds: Math.round((Date.now() - started) / 1000), ticks, ...result });
console.log(`${result.started} of ${ticks} ticks really started (${Math.floor((100 * result.started) / ticks)}%)`);
console.log([...violations.slice(0, 50), `${violations.length} violations`].join("\n"));
if (violations.length > 0 && !values.break) console.log(`Logs and ledger: ${folder}`);
process.exitCode = violations.length > 0 ? 1 : 0;
