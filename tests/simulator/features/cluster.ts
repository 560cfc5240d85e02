import type { Feature } from "../feature.ts";

export default {
  name: "cluster",
  share: 0.6,
  setUp({ world, random }) {
    for (const name of random.of(["b"], ["b"], ["b", "c"])) {
      const kind = world.story.tempo === "days" ? "program" : random.of("server", "program");
      world.addHost(name, kind, { labels: ["blue"] });
      if (kind === "program") world.scripts.add("fn");
    }
  },
  most: { drain: 1, forget: 1 },
  moves: {
    /** It is refused unless the instance is gone. */
    forget: (step) => step.ask("instances.forget", step.host().name),
    async drain(step) {
      const [host, ms] = [step.host(), step.beats(1, 20)];
      step.trouble("drain", host, ms, `${host.name} is to be drained.`);
      await step.ask("instances.drain", host.name);
      await step.wait(ms);
      await step.ask("instances.undrain", host.name);
    },
  },
  async calm(step) {
    const instances = (await step.ask("instances.list"))?.items ?? [];
    for (const { name, drain } of instances) if (drain) await step.ask("instances.undrain", name);
  },
} satisfies Feature;
