import type { Feature } from "../feature.ts";
import type { Step } from "../step.ts";

/** The features whose fields cost little while nothing goes wrong, and decide much after a fault or in a freeze. */
const OF_MANY = ["freezes", "missed", "overlap", "report", "retries"];

/** A tenth of the crowd returns results and has fields of the story's features. A few of those now and then fail. */
function member(step: Step, index: number): object {
  const is_plain = index % 10 !== 0;
  const params = { crowd: true, ...(is_plain && { silent: true }), ...(index % 200 === 0 && { flaky: 0.1 }) };
  const fields = !is_plain && { ...step.part(index).fields(0.5, OF_MANY), group: undefined };
  return { key: `crowd-${index}`, every: "1s", script_id: "fn", params, ...fields };
}

export default {
  name: "crowd",
  tempo: "seconds",
  share: 0.7,
  beats: 36,
  async setUp(step) {
    const { world } = step;
    if (!world.scripts.has("fn")) world.addHost("p", "program");
    const crowd = Array.from({ length: world.settings.concurrency < 50 ? 100 : 1000 }, (_, index) =>
      member(step, index),
    );
    const told = world.lines.length;
    await step.ask("schedule", crowd);
    const line = world.lines.slice(told).find(({ text }) => text.includes("crowd-0"));
    if (line) line.text = `A program stores ${crowd.length} schedules that run a quick function each second.`;
  },
  /** With few slots it takes them all, and a run of a lower priority rightly waits for ever. */
  async calm(step) {
    if (step.world.settings.concurrency < 50) await step.ask("schedules.pauseMany", { q: "crowd-" });
  },
} satisfies Feature;
