import type { Feature, Move, Tempo } from "./feature.ts";
import { Random } from "./machine/random.ts";

/** The share of a story's features that its people are keen on. They use those so many times as much as the others. */
export const KEEN = { share: 0.3, times: 2 };

export interface Planned {
  /** Such as `flows.link.2`. It decides the step's time and all of its choices. */
  id: string;
  feature: Feature;
  move: Move;
  /** In beats. Null for a set-up. */
  at: number | null;
}

export interface Story {
  seed: number;
  tempo: Tempo;
  /** How long its moves go on. A beat is a second, or six hours. */
  beats: number;
  features: Feature[];
  keen: Feature[];
  steps: Planned[];
}

export interface Choice {
  /** Features that every story has, and that none has. */
  with: string[];
  without: string[];
  /** The steps to keep. A feature's name alone keeps its set-up and its fields. */
  only?: string[];
}

/** A seed's story. Each part is drawn by its own name, so a new feature changes nothing else in it. */
export function storyOf(seed: number, all: Feature[], choice: Choice): Story {
  const random = new Random(String(seed));
  const asked = all.find(({ name, tempo }) => tempo && choice.with.includes(name))?.tempo;
  const tempo = asked ?? (random.fork("tempo").chance(0.2) ? "days" : "seconds");
  // Half of the stories are about definitions. They have three times the edits, and less of what has none.
  const of_edits = random.fork("edits").chance(0.5);
  const drawn = all.filter(({ name, share = 0.4, ...feature }) => {
    if (choice.without.includes(name) || (feature.tempo ?? tempo) !== tempo) return false;
    const is_aside = !(feature.fields || feature.edits || feature.fault);
    return choice.with.includes(name) || random.fork(name).chance(of_edits && is_aside ? share / 3 : share);
  });
  const keen = drawn.filter(({ name }) => random.fork(`keen on ${name}`).chance(KEEN.share));
  const beats = Math.max(tempo === "days" ? 36 : 20, ...drawn.map((feature) => feature.beats ?? 0));
  const steps = drawn.flatMap((feature): Planned[] => [
    { id: feature.name, feature, move: feature.setUp ?? (() => {}), at: null },
    ...Object.entries({ ...feature.moves, ...feature.edits }).flatMap(([name, move]) => {
      const times = random.fork(`${feature.name}.${name}`);
      const most = feature.most?.[name] ?? 2;
      const factor = of_edits && feature.edits?.[name] ? 3 : keen.includes(feature) ? KEEN.times : 1;
      const length = times.int(0, most > 1 ? factor * most : most);
      return Array.from({ length }, (_, index) => {
        return { id: `${feature.name}.${name}.${index + 1}`, feature, move, at: times.next() * beats };
      });
    }),
  ]);
  const kept = steps.filter(({ id }) => choice.only?.includes(id) ?? true);
  return { seed, tempo, beats, features: drawn, keen, steps: kept };
}

/** Takes steps out of a story, many at a time and then one by one, for as long as it still `fails`. */
export async function shrink(story: Story, fails: (story: Story) => Promise<boolean>): Promise<Story> {
  let { steps } = story;
  for (let size = Math.ceil(steps.length / 2), shorter = false; ; shorter = false) {
    for (let end = steps.length; end > 0; end -= size) {
      const fewer = [...steps.slice(0, Math.max(0, end - size)), ...steps.slice(end)];
      // Without its scripts nothing runs, and a story fails for another reason.
      if (!fewer.some(({ id }) => id === "scripts")) fewer.unshift(...steps.filter(({ id }) => id === "scripts"));
      if (fewer.length < steps.length && (await fails({ ...story, steps: fewer }))) [steps, shorter] = [fewer, true];
    }
    if (size <= 1 && !shorter) return { ...story, steps };
    size = Math.ceil(size / 2);
  }
}
