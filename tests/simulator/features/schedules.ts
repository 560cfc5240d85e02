import type { Feature } from "../feature.ts";
import { during } from "../judge/outcome.ts";
import { accountForTicks } from "../judge/ticks.ts";
import type { Step } from "../step.ts";

const KEPT = ["preset", "params", "overlap_policy", "tags", "after", "needs", "is_active", "group", "team"];
const summary = (fields) => JSON.stringify(KEPT.map((name) => fields[name] ?? null));

const update = (draw: (step: Step) => object) => (step: Step) => step.update(step.editable(), draw);

export default {
  name: "schedules",
  share: 1,
  async setUp(step) {
    for (let count = step.random.int(2, 3); count > 0; count--) await step.part(count).create();
  },
  most: { edit: 8, retime: 4, rewrite: 2, delete: 1, create: 1 },
  moves: { create: (step) => step.create() },
  edits: {
    retime: (step) => step.about("schedules.update", step.timing()),
    edit: update((step) => ({ params: step.params(), ...step.fields(0.3) })),
    rewrite: update((step) => ({ needs: [], ...step.timing(), ...step.fields(0.4), after: [] })),
    async delete(step) {
      const deleted = await step.about("schedules.delete");
      await step.wait(step.beats(0, 10));
      if (deleted && (await step.ask("schedules.restore", deleted.key)))
        await step.ask("schedules.update", deleted.key, { is_active: true });
    },
  },
  judge(outcome) {
    for (const life of outcome.lives.values()) if (life.ticks) accountForTicks(outcome, life);
    for (const { operation, answer, sent, answered } of outcome.world.asked) {
      if (!/^schedules.(create|update)$/.test(operation) || !answer || outcome.forgotten(sent, answered)) continue;
      const life = outcome.lives.get(answer.key);
      if (!life || !during(life, sent, answered).some(({ is }) => summary(is) === summary(answer)))
        outcome.object(
          "acknowledged",
          answer,
          `what ${operation} answered at ${outcome.world.time(answered)} is not in its history.`,
        );
    }
  },
} satisfies Feature;
