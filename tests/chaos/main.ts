// npm run chaos -- [--engine postgres|sqlite] [--seed N] [--faults N] [--schedules N] [--break-fence]
import { parseArgs } from "node:util";
import { chaos } from "./chaos.ts";

const { values } = parseArgs({
  options: {
    engine: { type: "string", default: "postgres" },
    seed: { type: "string", default: "1" },
    faults: { type: "string", default: "208" },
    schedules: { type: "string", default: "170" },
    "break-fence": { type: "boolean" },
  },
});
const started = Date.now();
const { violations, folder, ...result } = await chaos({
  engine: values.engine === "sqlite" ? "sqlite" : "postgres",
  seed: Number(values.seed),
  faults: Number(values.faults),
  schedules: Number(values.schedules),
  gap_ms: 2500,
  break_fence: values["break-fence"],
  report: console.log,
});

console.log({ seconds: Math.round((Date.now() - started) / 1000), ticks: result.runs + result.missed, ...result });
console.log([...violations.slice(0, 50), `${violations.length} violations`].join("\n"));
if (violations.length > 0 && !values["break-fence"]) console.log(`Logs and ledger: ${folder}`);
process.exitCode = violations.length > 0 ? 1 : 0;
