import { type Text, text } from "../../language/text.ts";
import { hasTicks } from "../../timing/index.ts";
import { didYouMean } from "../errors.ts";
import { indexBy } from "../lists.ts";
import type { ScheduleDefinition } from "../schedules/schedule.ts";
import { inOrder, MAX_FLOW_LINKS, MAX_FLOW_SIZE, upstreamKeys } from "./graph.ts";

export interface GraphNode extends Pick<ScheduleDefinition, "key" | "name" | "kind" | "after" | "needs" | "run_on"> {
  /** Whoever makes the change may not view it, so no message names it. */
  hidden?: boolean;
}

export interface GraphProblem<N> {
  node: N;
  field: "after" | "needs";
  text: Text;
}

const SHOWN_OF_CYCLE = 10;

export const nameOf = ({ key, name, hidden }: GraphNode): Text =>
  hidden ? text("another team's schedule", "расписание другой команды") : text(`"${key ?? name}"`, `«${key ?? name}»`);

export function unknownKey(key: string, meant: string | null): Text {
  const hint = didYouMean(meant);
  return text(`There is no schedule "${key}".${hint.en}`, `Расписания «${key}» нет.${hint.ru}`);
}

/**
 * What is wrong with the `subjects`. `nodes` holds them, all that lies upstream of them, and the whole of their flows.
 * A key that names no node is the caller's to refuse.
 */
export function checkGraph<N extends GraphNode>(nodes: N[], subjects: N[]): GraphProblem<N>[] {
  const byKey = indexBy(nodes, (node) => node.key);
  const ordered = inOrder(nodes);
  if (ordered.length < nodes.length) return cycleAmong(nodes, new Set(ordered), new Set(subjects));

  const firsts = new Map<N | undefined, N>();
  const firstOf = (key: string): N | undefined => firsts.get(byKey.get(key));
  const sizes = new Map<N | undefined, { schedules: number; links: number }>();
  for (const node of ordered) {
    const first = (node.after[0] !== undefined && firstOf(node.after[0])) || node;
    const { schedules = 0, links = 0 } = sizes.get(first) ?? {};
    firsts.set(node, first);
    sizes.set(first, { schedules: schedules + 1, links: links + node.after.length });
  }

  const problems: GraphProblem<N>[] = [];
  for (const node of subjects) {
    const first = firsts.get(node) as N;
    const stranger = node.after.find((key) => (firstOf(key) ?? first) !== first);
    if (stranger) problems.push({ node, field: "after", text: unrelated(byKey, String(node.after[0]), stranger) });
    const tickless = node.needs.find((key) => !hasTicks(firstOf(key) ?? node));
    if (tickless) problems.push({ node, field: "needs", text: withoutTicks(byKey.get(tickless) as N) });
    for (const field of ["after", "needs"] as const) {
      const spread = node[field].map((key) => byKey.get(key)).find((above) => above?.run_on === "each");
      if (spread) problems.push({ node, field, text: onEach(spread) });
    }
    const size = node.after.length > 0 && sizes.get(first);
    if (!size || (size.schedules <= MAX_FLOW_SIZE && size.links <= MAX_FLOW_LINKS)) continue;
    problems.push({ node, field: "after", text: tooLarge(first) });
    // Each flow is reported only once.
    sizes.delete(first);
  }
  return problems;
}

function cycleAmong<N extends GraphNode>(nodes: N[], clear: Set<N>, subjects: Set<N>): GraphProblem<N>[] {
  const stuck = nodes.filter((node) => !clear.has(node));
  const byKey = indexBy(stuck, (node) => node.key);
  // Each of the schedules that are left names another of them, so following them upstream must lead into a cycle.
  const trail = new Set<N>();
  let at = stuck.find((node) => subjects.has(node));
  if (!at) return [];
  while (!trail.has(at)) {
    trail.add(at);
    at = byKey.get(String(upstreamKeys(at).find((key) => byKey.has(key)))) as N;
  }
  const cycle = [...trail].slice([...trail].indexOf(at));
  const keys = cycle.map(({ key, hidden }) => (hidden ? "…" : key));
  const path = [...keys.slice(0, SHOWN_OF_CYCLE), ...(keys.length > SHOWN_OF_CYCLE ? ["…"] : []), keys[0]].join(" → ");
  const field = at.after.length > 0 ? "after" : "needs";
  const words = text(`These would wait for each other: ${path}.`, `Эти расписания ждали бы друг друга: ${path}.`);
  return [{ node: at, field, text: words }];
}

function unrelated(byKey: Map<string | null, GraphNode>, ...keys: string[]): Text {
  const [a, b] = keys.map((key) => nameOf(byKey.get(key) as GraphNode)) as [Text, Text];
  return text(
    `${a.en} and ${b.en} share no first schedule, so they never run in one flow. To wait for both, give this schedule a timing and list them in needs.`,
    `${a.ru} и ${b.ru} не начинаются с одного расписания и не бывают в одной цепочке. Чтобы ждать оба, задайте этому расписанию время и перечислите их в needs.`,
  );
}

function withoutTicks(needed: GraphNode): Text {
  const { en, ru } = nameOf(needed);
  return text(
    `There is no tick of ${en} to wait for. To run whenever it has, use after.`,
    `У ${ru} нет срабатываний, которых можно ждать. Чтобы запускаться вслед за ним, используйте after.`,
  );
}

function onEach(above: GraphNode): Text {
  const { en, ru } = nameOf(above);
  return text(
    `${en} has run_on: each, so there is no one run of it to wait for.`,
    `У ${ru} задано run_on: each, поэтому у него нет единственного запуска, которого можно ждать.`,
  );
}

function tooLarge(first: GraphNode): Text {
  const { en, ru } = nameOf(first);
  return text(
    `The flow of ${en} would be too large. A flow has at most ${MAX_FLOW_SIZE} schedules, with ${MAX_FLOW_LINKS} entries in all their after lists.`,
    `Цепочка ${ru} стала бы слишком большой. В ней может быть не больше ${MAX_FLOW_SIZE} расписаний и ${MAX_FLOW_LINKS} записей во всех списках after.`,
  );
}
