// Turns files of any format into one checked set of definitions. Nothing here knows the database.

import { text } from "../language/text.ts";
import { type Contents, type FileProblem, type FileSet, MAX_FILE_BYTES, refuseOver } from "../model/files/file.ts";
import { assemble } from "./assemble.ts";
import { openCalendarFiles } from "./calendars/named-files.ts";
import { formatOf, readContent } from "./formats.ts";
import { Reading, type ReadOptions } from "./reading.ts";
import { decode } from "./sources/decode.ts";
import { disk } from "./sources/disk.ts";
import { copyOf, keyOfPath, type Source } from "./sources/sources.ts";
import { TOO_LARGE, walk } from "./sources/walk.ts";

export { exportYaml, fileJsonSchema } from "./yaml/export.ts";
export type { ReadOptions };

async function readFrom(source: Source, paths: string[], options: ReadOptions): Promise<FileSet> {
  const { readings, ...walked } = await walk(source, paths, options);
  return { ...(await assemble(readings, options)), ...walked };
}

/** Reads files and folders with all that they include. A bad or missing one is an error in the result. */
export const readFiles = async (paths: string[], options: ReadOptions): Promise<FileSet> =>
  readFrom(await disk(), paths, options);

/** The same from a copy of the files. Their paths start at `folder`, or else stay as they are written. */
export const readCopy = (
  contents: Contents,
  paths: string[],
  options: ReadOptions,
  folder?: string,
): Promise<FileSet> => readFrom(copyOf(contents, folder), paths, options);

/** The copy that a server needs to read these paths, with the warnings that only this side can give. */
export async function gatherFiles(
  paths: string[],
  options: ReadOptions & { checkout?: boolean },
): Promise<{ contents: Contents; warnings: FileProblem[] }> {
  const { readings, contents } = await walk(await disk(options), paths, options);
  if (readings.some(({ errors }) => errors.length > 0)) refuseOver((await assemble(readings, options)).errors);
  const folders = readings.filter(({ file }) => contents.get(keyOfPath(file)) === null);
  return { contents, warnings: folders.flatMap(({ warnings }) => warnings) };
}

/** Reads one file that was sent to us. It touches no disk, so it can include nothing and its paths stay as written. */
export async function readText(file: string, content: string | Uint8Array, options: ReadOptions): Promise<FileSet> {
  const reading = new Reading(file, options.format ?? formatOf(file));
  reading.sent = true;
  await reading.attempt(async () => {
    if (Buffer.byteLength(content) > MAX_FILE_BYTES) reading.abandon(null, TOO_LARGE);
    await readContent(typeof content === "string" ? content : decode(content, reading), reading, options);
    const error = text(
      "A calendar's files are read only beside a file on disk. Use `tickwell import`, or add the calendar in the console.",
      "Файлы календаря читаются только рядом с файлом на диске. Используйте `tickwell import` или добавьте календарь в консоли.",
    );
    await openCalendarFiles(reading, async () => ({ error }));
    for (const { line } of reading.includes)
      reading.error(
        line,
        text(
          "include works only in a file on disk. Import each file by itself.",
          "include работает только в файле на диске. Импортируйте каждый файл отдельно.",
        ),
      );
  });
  const files = [{ path: file, format: reading.format }];
  return { ...(await assemble([reading], options)), files, digests: new Map(), folders: [], contents: new Map() };
}
