import type { Feature } from "../feature.ts";
import { at, during, type Era, type Life, type Outcome } from "../judge/outcome.ts";

const covers = ({ is: freeze }: Era, { is }: Era) =>
  (!freeze.team || freeze.team === is.team) &&
  (freeze.tags?.length ? freeze.tags.some((tag) => is.tags.includes(tag)) : is.key !== "cleanup");

/** The times in which each version of a freeze was in force. */
const spansOf = (outcome: Outcome) =>
  [...outcome.erasOf("freeze").values()].flat().flatMap((era) => {
    const [from, to] = [Math.max(era.from, at(era.is.from)), Math.min(era.to, at(era.is.to))];
    return era.deleted || from > to ? [] : [{ ...era, from, to }];
  });

/** Whether a schedule was frozen for all of a stretch of time. */
const frozen = (spans: Era[], life: Life, from: number, to: number) =>
  spans.some((span) => span.from < from && span.to > to && during(life, from, to).every((era) => covers(span, era)));

export default {
  name: "freezes",
  fields: ({ random }) => ({ tags: random.of(["red"], ["red"], []) }),
  most: { freeze: 3 },
  edits: {
    async freeze(step) {
      const { name, random } = step;
      const from = random.of(step.instant(-1, 0), step.instant(0, 5));
      await step.ask("freezes.create", { name, from, to: step.instant(6, 15), tags: random.of([], ["red"]) });
      await step.wait(step.beats(0, 10));
      if (random.chance(0.4)) await step.ask("freezes.update", name, { to: step.instant(0, 10) });
      else if (random.chance(0.5)) await step.ask("freezes.delete", name);
      await step.ask("freezes.get", name);
    },
  },
  async calm(step) {
    for (const { name } of (await step.ask("freezes.list"))?.items ?? []) await step.ask("freezes.delete", name);
  },
  ticks(ticks, life, outcome) {
    const spans = spansOf(outcome);
    return ticks.map((tick) => {
      const near = spans.filter((span) => span.from <= tick.at && span.to >= tick.at);
      // A tick that is planned late goes by the tags that its schedule has by then.
      const eras = near.length > 0 ? during(life, tick.at, Infinity) : [];
      if (!near.some((span) => eras.some((era) => covers(span, era)))) return tick;
      const late = outcome.troubled(tick.at, tick.at) ? Infinity : tick.at + 1000;
      const inside = near.filter((span) => span.from < tick.at && span.to > tick.at);
      const sure = inside.some((span) => during(life, tick.at, late).every((era) => covers(span, era)));
      return { ...tick, dropped: "frozen", sure: sure && tick.sure };
    });
  },
  judge(outcome) {
    const spans = spansOf(outcome);
    for (const run of spans.length > 0 ? outcome.runs : []) {
      if (!run.life || run.requested_by || run.trigger === "manual" || run.life.view.external || outcome.retried(run))
        continue;
      for (const { started_at } of run.attempts) {
        // A short run that was claimed ahead of the slots goes on, like one that has started.
        const claimed = outcome.world.jobs.claimed_ahead.get(`${run.id} ${at(started_at)}`) ?? at(started_at);
        if (frozen(spans, run.life, claimed, claimed))
          outcome.object("frozen", run, `an attempt was claimed at ${outcome.world.time(claimed)}, in a freeze.`);
      }
    }
  },
} satisfies Feature;
