import { CronExpressionParser } from "cron-parser";
import { Cron } from "croner";
import { compile } from "../../src/timing/index.ts";
import { now, range } from "../measure.ts";

const [cron, timezone] = ["*/5 9-17 * * 1-5", "Europe/Berlin"];

/** From a thousand instants scattered over a year, with the expression parsed once. */
export async function nextTick() {
  const starts = range(1000).map((index) => Date.UTC(2027, 0, 1) + ((index * 389) % 1000) * 31_535_123);
  const timing = compile({ kind: "cron", preset: { cron }, timezone }, { anchor: null });
  const croner = new Cron(cron, { timezone });
  const parser = CronExpressionParser.parse(cron, { tz: timezone });
  const searches: Record<string, (after: number) => number> = {
    per_second: (after) => Number(timing.next(after)),
    croner_per_second: (after) => Number(croner.nextRun(new Date(after))),
    cron_parser_per_second(after) {
      parser.reset(new Date(after));
      return parser.next().getTime();
    },
  };
  const sums = new Set<number>();
  const rates = Object.entries(searches).map(([name, next]) => {
    let searched = 0;
    const from = now();
    for (; now() - from < 1000; searched += starts.length)
      sums.add(starts.reduce((sum, after) => sum + next(after), 0));
    return [name, (searched / (now() - from)) * 1000];
  });
  if (sums.size !== 1) throw new Error("The libraries disagree.");
  return Object.fromEntries(rates);
}
