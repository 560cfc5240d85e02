import { mkdtempSync, rmSync } from "node:fs";
import { isOutage } from "../../src/model/errors.ts";
import { aimOf } from "./aim.ts";
import type { Feature } from "./feature.ts";
import { Outcome } from "./judge/outcome.ts";
import { setPace } from "./machine/edges/pace.ts";
import { kernel, sleep } from "./machine/kernel.ts";
import { disableStorages } from "./machine/node/async_hooks.ts";
import { Random } from "./machine/random.ts";
import { Step } from "./step.ts";
import type { Story } from "./story.ts";
import { DAY, SECOND, World } from "./world.ts";

const FIRST_DAY = Date.parse("2027-01-11T00:00:00Z");
/** Ten times what the busiest story needs. */
const MOST_EVENTS = 400_000;
/** How many beats the cluster gets to finish its work once the faults are over. */
const CALM_BEATS = 100;

export interface Played {
  world: World;
  outcome?: Outcome;
}

/** Plays one story on a new machine, and has all features judge it. `folder` is for the hosts' files. */
export async function play(story: Story, all: Feature[], folder: string): Promise<Played> {
  const random = new Random(String(story.seed));
  const time_of_day = random.of(DAY - 20 * SECOND, random.int(0, 86_399) * SECOND, random.int(0, 86_399) * SECOND);
  kernel.reset(random, FIRST_DAY + random.int(0, 13) * DAY + time_of_day);
  setPace();
  const home = mkdtempSync(`${folder}/`);
  process.env.XDG_STATE_HOME = home;
  const world = new World(story);
  const played: Played = { world };
  const crashed = (error) => world.object("no crash", String(error?.stack ?? error));
  process.on("unhandledRejection", crashed);
  kernel.outside.on("notice", ({ name }, message) => world.tell(`${name} says: ${message.replaceAll(home, "")}`, true));
  kernel.outside.on("failure", ({ name }, part, error) => {
    world.tell(`${name} fails in its ${part}: ${String(error?.message).replaceAll(home, "")}`, true);
    if (error?.kind === "unavailable" || isOutage(error) || error?.kind === "unauthorized") return;
    world.object("no crash", `${name}, in its ${part}: ${error?.stack ?? error}`);
  });
  try {
    await kernel.run(async () => {
      await tell(world);
      played.outcome = await Outcome.read(world, all);
      // The first objection is the one that is told, and a wrong tick or run explains most others.
      const basic = ({ name }) => Number(name === "schedules" || name === "runs");
      for (const feature of all.toSorted((a, b) => basic(b) - basic(a))) await feature.judge?.(played.outcome);
    }, MOST_EVENTS);
  } catch (error) {
    kernel.current = kernel.outside;
    crashed(error);
  }
  process.off("unhandledRejection", crashed);
  disableStorages();
  world.database.close();
  rmSync(home, { recursive: true });
  return played;
}

async function tell(world: World): Promise<void> {
  const { steps, tempo, beats } = world.story;
  const take = async ({ id, feature, move, at }) => {
    const aim = at === null ? undefined : await aimOf(new Step(world, `aim of ${id}`));
    if (world.calm_at < Infinity) return;
    if (id !== feature.name || feature.setUp) world.took_part.add(feature.name);
    await move(new Step(world, id, aim));
  };
  // Every story has one instance that works, and one program that only asks.
  const first = new Step(world, "first");
  const kind = tempo === "days" ? "program" : first.random.of("server", "server", "program");
  const others = kind === "server" ? ["cluster", "each", "crowd", "clones"] : ["cluster", "each", "agents"];
  world.database.alone = first.random.chance(0.5) && !world.story.features.some(({ name }) => others.includes(name));
  world.addHost("a", kind);
  world.addHost("web", "reader");
  await sleep(500);
  for (const step of steps.filter(({ at }) => at === null).sort((a, b) => rank(a.id) - rank(b.id))) await take(step);

  const begins = kernel.epoch + 2 * SECOND;
  for (const step of steps.filter(({ at }) => at !== null))
    world.meanwhile(sleep(Math.max(0, begins + step.at * world.beat_ms - kernel.now)).then(() => take(step)));
  await sleep(begins + beats * world.beat_ms - kernel.now);

  world.tell("The faults are over.");
  world.calm_at = kernel.now;
  world.jobs.calm = true;
  world.database.atCommit.clear();
  for (const { spells } of [world.database, world.network]) spells.lift();
  for (const each of kernel.processes) each.thaw();
  await Promise.all(world.moving);
  for (const feature of world.story.features) await feature.calm?.(new Step(world, `${feature.name}.calm`));
  await settle(world);
  for (const each of kernel.processes) if (each !== kernel.outside) each.freeze();
}

/** Scripts and hosts are there before anything needs them, and schedules are made when all else is. */
const rank = (id: string) =>
  ({ scripts: -3, cluster: -2, teams: -1, schedules: 1, flows: 2, sets: 2, needs: 3 })[id] ?? 0;

/** Waits until every host is back, and all the runs that there were by then have ended. */
async function settle(world: World): Promise<void> {
  const step = new Step(world, "calm");
  const back = Math.max(
    kernel.now,
    ...world.troubles.map(({ to }) => Math.min(to, kernel.now) + world.patience_ms / 3),
  );
  await sleep(back - kernel.now + 3 * world.beat_ms);
  const query = { status: ["queued", "running", "awaiting", "retrying", "paused"], until: new Date(back), limit: 20 };
  const host = world.hosts.find(({ kind }) => kind === "reader");
  for (let beats = 0; beats < CALM_BEATS; beats += 2) {
    const left = await step.askAs({ host }, "runs.list", query);
    await sleep(2 * world.beat_ms);
    if (left?.items.every(({ waiting_for }) => waiting_for === "rate_limit")) return;
  }
}
