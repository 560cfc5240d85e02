import { nearest } from "../../language/nearest.ts";
import { text } from "../../language/text.ts";
import { didYouMean, invalidField } from "../../model/errors.ts";
import type { FileProblem, FileSchedule } from "../../model/files/file.ts";
import { checkGraph } from "../../model/flows/check.ts";
import { inOrder, upstreamKeys } from "../../model/flows/graph.ts";

// What can be said of the graph in a set of files with no database. A key that they lack may be on the server.

const MAX_UNKNOWN = 20;

const isLinked = ({ definition }: FileSchedule): boolean => upstreamKeys(definition).length > 0;

export function graphErrors(schedules: FileSchedule[]): FileProblem[] {
  if (!schedules.some(isLinked)) return [];
  const nodes = schedules.map(({ file, line, definition }) => ({ ...definition, file, line }));
  const ordered = inOrder(nodes);
  const whole = new Set<string>();
  for (const node of ordered) if (upstreamKeys(node).every((key) => whole.has(key))) whole.add(node.key);
  // A cycle is one whatever else the server has. The other checks need all that lies upstream.
  const judged = ordered.length < nodes.length ? nodes : nodes.filter(({ key }) => whole.has(key));
  return checkGraph(judged, judged).map(({ node: { file, line }, field, text: words }) => {
    return { file, line, text: invalidField(field, words).text };
  });
}

export function unknownUpstream(schedules: FileSchedule[], given: string[]): FileProblem[] {
  const known = new Set([...given, ...schedules.map(({ definition }) => definition.key)]);
  const unknown = schedules.flatMap(({ file, line, definition }) =>
    upstreamKeys(definition).flatMap((key) => (known.has(key) ? [] : { file, line, key })),
  );
  return unknown.slice(0, MAX_UNKNOWN).map(({ key, ...place }) => {
    const hint = didYouMean(nearest(key, [...known]));
    const words = text(
      `The schedule "${key}" is not in these files, so the server must have it already.${hint.en}`,
      `Расписания «${key}» нет в этих файлах, поэтому оно уже должно быть на сервере.${hint.ru}`,
    );
    return { ...place, text: words };
  });
}
