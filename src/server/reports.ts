import { relative } from "node:path";
import type { Signals } from "../model/cluster/signals.ts";
import { type FileProblem, type FileSet, placeOf } from "../model/files/file.ts";
import { groupBy, pluck } from "../model/lists.ts";
import type { Applied } from "../service/files/served.ts";
import { isPostgresUrl } from "../store/store.ts";

// What the server says about itself. It goes to the log, so a terminal gets text and anything else JSON lines.

const MAX_LINES = 50;
const MAX_NAMES = 10;

export const count = (number: number, noun: string): string =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function shortPath(path: string): string {
  const near = relative(".", path);
  return near && !near.startsWith("..") ? near : path;
}

const some = (names: unknown[]): string =>
  names.slice(0, MAX_NAMES).join(", ") + (names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "");

/** Never the user, the password or the options. */
export function describeDatabase(database: string): string {
  if (!isPostgresUrl(database)) return `SQLite in ${shortPath(database)}`;
  if (!URL.canParse(database)) return "PostgreSQL";
  const { host, pathname } = new URL(database);
  return `PostgreSQL at ${host}${pathname}`;
}

export const problemLine = (problem: FileProblem): string => `${placeOf(problem)}: ${problem.text.en}`;

export function warnOf(signals: Signals, lines: string[]): void {
  for (const line of lines.slice(0, MAX_LINES)) signals.emit("notice", "warn", line);
  if (lines.length > MAX_LINES)
    signals.emit("notice", "warn", `… and ${lines.length - MAX_LINES} more; \`tickwell check FILE\` lists them.`);
}

export function summaryOf(set: FileSet, scripts: number, { created, updated, removed }: Applied): string {
  if (set.files.length + set.folders.length === 0)
    return `No tickwell.yaml here (\`tickwell init\` writes one); found ${count(scripts, "script")}.`;
  const changes = Object.entries({ new: created, changed: updated, removed: removed.length })
    .flatMap(([word, number]) => (number > 0 ? `${number.toLocaleString("en")} ${word}` : []))
    .join(", ");
  const files = some((set.files.length > 0 ? pluck(set.files, "path") : set.folders).map(shortPath));
  const schedules = count(set.schedules.length, "schedule") + (changes && ` (${changes})`);
  return `Loaded ${files}: ${schedules}, ${count(scripts, "script")}.`;
}

/** What applying did that someone may not have meant. */
export function consequencesOf({ removed, waiting }: Applied): string[] {
  const sources = groupBy(removed, (each) => each.source);
  return [
    ...[...sources].map(
      ([source = "a file", gone]) =>
        `Removed ${count(gone.length, "schedule")} no longer served from ${shortPath(source)}: ${some(pluck(gone, "key"))}. The history is kept.`,
    ),
    ...waiting.map(
      (owner) =>
        `Another instance serves other content for "${owner}", which stays in force. This instance's is applied once no live instance has that one.`,
    ),
  ];
}
