// `npm run simulate`. docs/guarantees.md says how the simulator works, and CONTRIBUTING.md how to add to it.

import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Command } from "commander";
import { bundle } from "./bundle.ts";

// Most of the code runs too seldom to repay its compiling. Later versions of Node have no such option.
if (process.version.startsWith("v20.")) setFlagsFromString("--interrupt-budget=1000000");

const list = (text: string) => text.split(",");

function seeds(text: string): number[] {
  if (!/^\d+(-\d+)?(,\d+(-\d+)?)*$/.test(text))
    program.error("--seed takes numbers and ranges, such as 7 or 1-100,205.");
  return list(text).flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}

const program = new Command("npm run simulate --")
  .option("--seed <seeds>", "the stories to play, such as 7 or 1-100,205 (default: 1-10)", seeds)
  .option("--with <features>", "features and faults that every story has", list, [])
  .option("--without <features>", "features and faults that no story has", list, [])
  .option("--only <steps>", "play only these steps of the story", list)
  .option("--ignore <rules>", "promises that may be broken", list, [])
  .option("--break <fixes>", "take fixes out of the product, to see that the judge notices", list, [])
  .option("--keep-going", "give one line for each broken promise, and play the rest")
  .option("--ticks <count>", "a long run: keep going until so many ticks are played, and print the counts", Number)
  .option("--no-shrink", "tell a failing story at its full length")
  .option("--trace", "tell all that happens")
  .option("--counts", "say how often each feature, fault and operation took part")
  .option("--save <file>", "keep the counts in a file, as they grow")
  .option("--add <files>", "play nothing, and print the sum of the counts in these files", list);
const options = program.parse().opts();
const repeated = ["with", "without", "ignore", "break"].filter((name) => options[name].length > 0);
const flags = repeated.map((name) => ` --${name} ${String(options[name]).replace(/.* .*/, '"$&"')}`).join("");
const given = {
  ...options,
  seeds: options.add ? [] : (options.seed ?? seeds(options.ticks ? "1-1000000" : "1-10")),
  keep_going: options.keepGoing || options.ticks,
  counts: options.counts || options.ticks || options.add,
  save: options.save && resolve(options.save),
  earlier: (options.add ?? []).map((file) => JSON.parse(readFileSync(file, "utf8"))),
  // Every command makes a folder and removes it, which is far quicker in memory.
  temporary: existsSync("/dev/shm") ? "/dev/shm" : tmpdir(),
  flags,
};
const { command } = createRequire(import.meta.url)(await bundle(options.break));
process.exitCode = (await command(given)) ? 0 : 1;
