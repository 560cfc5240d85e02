import type { Feature } from "../feature.ts";
import { at, groupBy, type Life, type Outcome, type Tick } from "../judge/outcome.ts";
import { isSettled } from "../judge/ticks.ts";
import { iso } from "../world.ts";

/** How many ticks of each story `why` is asked about. */
const QUESTIONS = 12;

/** The codes with which `why` may explain a tick. */
function codesFor(life: Life, tick: Tick): string[] {
  const runs = life.runs.filter((run) => run.due === tick.at);
  const codes = runs.flatMap((run) =>
    run.started_at ? "ran" : run.ended_at ? ["skipped", "upstream", "frozen"] : "pending",
  );
  if (codes.length > 0) return codes;
  // A tick that a calendar moved back into a freeze leaves no record, and was no tick at the time.
  if (tick.dropped && tick.era.from > tick.at) return [tick.dropped, "not_a_tick", "day_off"];
  return [tick.dropped ?? "missed"];
}

async function judgeWhy(outcome: Outcome): Promise<void> {
  const { random } = outcome.step;
  const ticks = [...outcome.lives.values()].flatMap((life) => {
    // A whole minute stands for all of that minute, which may have other ticks.
    const alone = ({ at }: Tick) => outcome.world.story.tempo === "days" || at % 60_000 !== 0;
    const past = life.view.external || life.view.params.crowd ? [] : (life.ticks ?? []).filter(alone);
    return past
      .filter((tick) => tick.sure && isSettled(outcome, life, tick))
      .map((tick) => ({ life, tick, codes: codesFor(life, tick) }));
  });
  // Each fate is asked about as often as any other, however rare it is.
  const fates = [...groupBy(ticks, ({ codes }) => codes[0]).values()];
  for (let count = 0; count < Math.min(QUESTIONS, ticks.length); count++) {
    const fate = fates[count % fates.length];
    const { life, tick, codes } = fate[random.int(0, fate.length - 1)];
    const { reasons } = await outcome.ask("schedules.why", life.view.id, { at: iso(tick.at) });
    if (!reasons.some(({ code }) => codes.includes(code)))
      outcome.object(
        "why",
        { key: life.key, due: tick.at },
        `the truth is "${codes[0]}", and why says "${reasons[0].code}": ${reasons[0].message}`,
      );
  }
}

async function judgeOverview(outcome: Outcome): Promise<void> {
  const { counts, days, timeline } = await outcome.ask("overview", { days: 90 });
  const agree = (what: string, said: number, things: unknown[]) => {
    if (said !== things.length)
      outcome.object("overview", null, `It counts ${said} ${what}, and the list has ${things.length}.`);
  };
  const views = [...outcome.lives.values()].map(({ view }) => view);
  for (const state of ["active", "paused", "inactive"])
    agree(
      `${state} schedules`,
      counts.schedules[state],
      views.filter((view) => view.state === state),
    );
  const runs = groupBy(outcome.runs, (run) => run.status);
  for (const status of ["running", "awaiting", "retrying", "paused"])
    agree(`${status} runs`, counts.runs[status], runs.get(status) ?? []);
  for (const status of ["success", "error", "timeout", "cancelled", "skipped"]) {
    // Erasing cancels the jobs that wait, and the totals keep counting them.
    if (status === "cancelled" && outcome.world.asked.some(({ operation }) => operation === "erase")) continue;
    const ended = runs.get(status) ?? [];
    agree(
      `runs with ${status}`,
      days.reduce((sum, day) => sum + day[status], 0),
      ended,
    );
    agree(
      `runs with ${status} in 24 hours`,
      counts.last_24_hours[status],
      ended.filter((run) => run.ended >= at(timeline.buckets[0].at)),
    );
  }
}

export default {
  name: "insight",
  share: 0.5,
  most: { watch: 1 },
  moves: {
    async look(step) {
      await step.about(step.random.of("schedules.get", "schedules.events", "schedules.changes"));
      await step.about("schedules.why", step.random.of({}, { at: step.instant(-10, 5) }));
      await step.ask("schedules.preview", step.timing());
      await step.ask(step.random.of("overview", "changes.list", "instances.list", "teams.list"));
    },
    watch: (step) => step.ask("changes.watch"),
    async read(step) {
      const run = await step.run();
      if (run && (await step.ask("runs.get", run.id))) await step.ask("runs.log", run.id);
    },
  },
  async judge(outcome) {
    await judgeWhy(outcome);
    await judgeOverview(outcome);
  },
} satisfies Feature;
