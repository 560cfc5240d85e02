import type { Feature } from "../feature.ts";
import type { Step } from "../step.ts";

/** Up to three schedules, under the same few keys each time. */
const definitions = (step: Step, set: string) =>
  [1, 2, 3]
    .filter(() => step.random.chance(0.7))
    .map((index) => step.part(index).definition({ key: `${set}-${index}` }));

const fileOf = (schedules) =>
  JSON.stringify({ schedules: Object.fromEntries(schedules.map(({ key, ...rest }) => [key, rest])) });

/** People look at what they have stored, and so come to know of it. */
async function store(step: Step, set: string, operation: string, input: (schedules) => unknown[]): Promise<void> {
  if (!(await step.insist((form) => form.ask(operation, ...input(definitions(form, set)))))) return;
  const { items = [] } = (await step.ask("schedules.list", { q: set })) ?? {};
  for (const schedule of items) step.world.schedules.set(schedule.key, schedule);
}

const sync = (step: Step) =>
  store(step, "synced", "sync", (schedules) => ["synced", schedules, { allow_removals: true }]);

export default {
  name: "sets",
  share: 0.5,
  setUp: sync,
  most: { sync: 4, import: 1, adopt: 1, export: 1 },
  moves: {
    import: (step) =>
      store(step, step.name, "schedules.import", (schedules) => [
        { content: fileOf(schedules), format: "yaml", activate: true },
      ]),
    export: (step) => step.ask("schedules.export"),
    async adopt(step) {
      const owned = step.schedule(({ owner }) => owner);
      if (owned) await step.ask("schedules.adopt", owned.key);
    },
  },
  edits: {
    sync,
    apply: (step) =>
      store(step, "applied", "schedules.apply", (schedules) => [
        { name: "applied", content: fileOf(schedules), allow_removals: true },
      ]),
    upsert: (step) => store(step, "upserted", "schedule", (schedules) => [schedules]),
  },
} satisfies Feature;
