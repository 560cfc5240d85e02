import { text } from "../language/text.ts";
import type { FileProblem, FileSet } from "../model/files/file.ts";

/** Settings and connections belong to a server instead of its database, so import and apply can only report them. */
export function notImported({ settings, connections, files }: FileSet): FileProblem[] {
  // The zone is no loss: it is written into each schedule.
  const names = [
    ...Object.keys(settings).flatMap((name) => (name === "timezone" ? [] : `settings.${name}`)),
    ...Object.keys(connections).map((name) => `connections.${name}`),
  ].join(", ");
  const message = text(
    `Not stored: ${names}. Give these to the server in its tickwell.yaml.`,
    `Не сохранено: ${names}. Задайте их серверу в его tickwell.yaml.`,
  );
  return names ? [{ file: files[0]?.path ?? "", line: null, text: message }] : [];
}
