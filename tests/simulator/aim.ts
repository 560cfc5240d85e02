// Little goes wrong with a schedule that is at rest, so most moves are aimed at those that are not.

import type { Execution } from "./machine/jobs.ts";
import { kernel } from "./machine/kernel.ts";
import type { Step } from "./step.ts";
import type { World } from "./world.ts";

type Relation = (world: World, key: string) => string[];

const linksOf = (schedule): string[] => [...schedule.after, ...schedule.needs];

const itself: Relation = ({ schedules }, key) => (schedules.has(key) ? [key] : []);
const above: Relation = ({ schedules }, key) => (schedules.has(key) ? linksOf(schedules.get(key)) : []);
const below: Relation = ({ schedules }, key) =>
  [...schedules.values()].filter((each) => linksOf(each).includes(key)).map((each) => each.key);
/** What is still to come in a flow that is under way. */
const inFlow: Relation = (world, key) => (world.schedules.get(key)?.after.length > 0 ? below(world, key) : []);

/** The schedules that are so related to a job which takes a while. If there are none, it waits a little for some. */
function aroundJobs(step: Step, relation: Relation): string[] | Promise<string[]> {
  const { world } = step;
  const around = ({ key, params }: Execution) => (params.ms > 100 ? relation(world, key) : []);
  const keys = [...world.jobs.going].flatMap(around);
  if (keys.length > 0 || [...world.schedules.keys()].every((key) => relation(world, key).length === 0)) return keys;
  return new Promise((resolve) => {
    const end = (found: string[]) =>
      world.jobs.watchers.delete(watch) && kernel.outside.after(step.random.int(1, 100), () => resolve(found));
    const watch = (job: Execution) => around(job).length > 0 && end(around(job));
    world.jobs.watchers.add(watch);
    kernel.outside.after(step.beats(2, 6), () => end([]));
  });
}

/** The keys of the schedules that a move is about: those that run, wait for one that runs, or were just changed. */
export async function aimOf(step: Step): Promise<string[]> {
  const { world, random } = step;
  if (random.chance(0.25)) return [itself, above, below].flatMap((relation) => relation(world, world.last_changed));
  // The rarer a kind of motion is, the sooner it is looked for.
  for (const relation of [inFlow, below, itself].slice(random.of(0, 0, 0, 1, 2, 3))) {
    const keys = await aroundJobs(step, relation);
    if (keys.length > 0) return keys;
  }
  return [];
}
