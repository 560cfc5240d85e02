import type { Feature } from "../feature.ts";
import { setPace } from "../machine/edges/pace.ts";

/** What the product does only for hundreds of ticks, it now does for a few, and so in the midst of every other feature. */
export default {
  name: "pace",
  setUp({ world, random }) {
    const has_crowd = world.story.features.some(({ name }) => name === "crowd" || name === "budget");
    const numbers = {
      CROWD: random.of(1, 2),
      SLACK_MS: random.of(50, 250),
      BATCH: random.of(1000, has_crowd ? 300 : 4),
    };
    world.tell(`The product's pace is ${JSON.stringify(numbers)}.`);
    setPace(numbers);
  },
} satisfies Feature;
