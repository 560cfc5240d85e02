import type { Feature } from "../feature.ts";
import { groupBy } from "../judge/outcome.ts";
import { isTick } from "../judge/ticks.ts";

export default {
  name: "each",
  tempo: "seconds",
  share: 0.5,
  /** It means little with one host. */
  setUp({ world }) {
    if (world.workers.length === 1) world.addHost("e", world.hosts[0].kind);
  },
  fields: () => ({ run_on: "each", instance: null }),
  judge(outcome) {
    for (const { runs } of outcome.lives.values()) {
      const started = runs.filter((run) => run.each && isTick(run) && run.executions.length > 0);
      for (const [, second] of groupBy(
        started,
        (run) => `${run.due} ${run.executions[0].process.computer.name}`,
      ).values())
        if (second) outcome.object("not twice", second, "the tick ran twice on one host.");
    }
  },
} satisfies Feature;
