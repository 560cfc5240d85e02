import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { Counts, type Tallies } from "./counts.ts";
import type { Feature } from "./feature.ts";
import { groupBy } from "./judge/outcome.ts";
import { kernel } from "./machine/kernel.ts";
import { type Played, play } from "./play.ts";
import { type Choice, type Story, shrink, storyOf } from "./story.ts";

export interface Options extends Choice {
  seeds: number[];
  /** Where the hosts' files go. */
  temporary: string;
  /** Rules whose objections don't count. */
  ignore: string[];
  /** The options that a replay must repeat. */
  flags: string;
  trace: boolean;
  counts: boolean;
  shrink: boolean;
  keep_going: boolean;
  /** It stops once it has played so many. */
  ticks?: number;
  /** The file for the counts. */
  save?: string;
  /** The counts of other runs, to add to. */
  earlier: Tallies[];
}

const MOST_JOB_LINES = 12;
/** A long run tells how far it is after so many stories. */
const PROGRESS_STORIES = 50;

/** People's requests and the faults, with the last that the jobs in question did. */
function print({ world }: Played, key: string | undefined, whole: boolean): void {
  const jobs = world.lines.filter((line) => key && line.key === key && line.at < world.calm_at).slice(-MOST_JOB_LINES);
  for (const line of world.lines)
    if (whole || !line.minor || jobs.includes(line)) console.log(`${world.time(line.at).padEnd(12)}  ${line.text}`);
}

/** Plays the seeds, tells of failures, and prints the hash of all traces last. Says whether all was well. */
export async function command(options: Options, features: Feature[]): Promise<boolean> {
  const unknown = [...options.with, ...options.without].find((name) => !features.some((each) => each.name === name));
  if (unknown)
    throw new Error(`There is no feature "${unknown}". There are: ${features.map(({ name }) => name).join(", ")}.`);
  const folder = mkdtempSync(`${options.temporary}/tickwell-`);
  process.chdir(folder);
  const counts = new Counts(features, options.earlier);
  const finish = (): boolean => {
    rmSync(folder, { recursive: true });
    counts.print(options.counts);
    return Object.keys(counts.tallies.broken).length === 0;
  };
  // The story that is being played is left out of the counts.
  for (const signal of ["SIGTERM", "SIGINT"])
    process.on(signal, () => {
      kernel.current = kernel.outside;
      process.exit(finish() ? 0 : 1);
    });
  const attempt = async (story: Story, rule?: string) => {
    const played = await play(story, features, folder);
    const objection = played.world.objections.find((each) =>
      rule ? each.rule === rule : !options.ignore.includes(each.rule),
    );
    return { story, played, objection };
  };
  for (const seed of options.seeds) {
    if (counts.ticks >= options.ticks) break;
    let { story, played, objection } = await attempt(storyOf(seed, features, options));
    counts.add(played, objection?.rule);
    if (options.save) writeFileSync(options.save, JSON.stringify(counts.tallies));
    if (options.ticks && counts.tallies.totals.stories % PROGRESS_STORIES === 0)
      console.log(`Up to seed ${seed}: ${counts.progress()}`);
    if (!objection) {
      if (options.trace) print(played, undefined, true);
      continue;
    }
    const { rule } = objection;
    if (options.keep_going) {
      for (const [broken, [{ text }]] of groupBy(played.world.objections, (each) => each.rule))
        if (!options.ignore.includes(broken))
          console.log(`Seed ${seed} breaks "${broken}": ${text.split("\n", 3).join(" ").slice(0, 300)}`);
      continue;
    }
    if (options.shrink && !options.only) {
      console.log(`Seed ${seed} breaks "${rule}". Shrinking its ${story.steps.length} steps.`);
      story = await shrink(story, async (shorter) => Boolean((await attempt(shorter, rule)).objection));
      ({ played, objection } = await attempt(story, rule));
    }
    print(played, objection.key, options.trace);
    console.log(`\nSeed ${seed} breaks "${rule}": ${objection.text}`);
    const only = options.shrink || options.only ? ` --only ${story.steps.map(({ id }) => id).join() || "none"}` : "";
    console.log(`Replay it with: npm run simulate -- --seed ${seed}${options.flags}${only}\n`);
    break;
  }
  return finish();
}
