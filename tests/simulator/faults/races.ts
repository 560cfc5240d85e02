import type { Feature } from "../feature.ts";
import { sleep } from "../machine/kernel.ts";
import { Step } from "../step.ts";

export default {
  name: "races",
  share: 0.5,
  /** As someone changes a thing, someone else may edit the schedules that the change names. */
  setUp({ world }) {
    const edits = world.story.features.flatMap(({ name, edits = {} }) =>
      Object.entries(edits).map(([edit, move]) => ({ name: `${name}.${edit}`, move })),
    );
    world.onAsk.push((step, input, host) => {
      const said = JSON.stringify(input);
      const aim = [...world.schedules.keys()].filter((key) => said.includes(key));
      if (step.shunned || aim.length === 0 || world.calm_at < Infinity) return;
      // Between what a change reads and what it writes there is usually too little time for another to get in.
      world.database.spells.cast("slow to write", host, 20 * world.database.trip_ms);
      // A change that names several schedules has more to go wrong.
      for (let rivals = aim.length > 1 ? 4 : 1; rivals > 0; rivals--) {
        const rival = new Step(world, `race.${step.id}.${step.refused.size}.${step.requests}.${rivals}`, aim);
        rival.shunned = host;
        const { move } = rival.random.among(edits, ({ name }) => name);
        if (rival.random.chance(aim.length > 1 ? 0.5 : 0.25))
          world.meanwhile(sleep(rival.random.next() * 25 * world.database.trip_ms).then(() => move(rival)));
      }
    });
  },
} satisfies Feature;
