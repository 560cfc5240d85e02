import { text } from "../language/text.ts";
import { type FileSet, MAX_FILE_BYTES } from "../model/files/file.ts";
import { assemble } from "./assemble.ts";
import { TOO_LARGE } from "./disk.ts";
import { formatOf, readContent } from "./formats.ts";
import { Reading, type ReadOptions } from "./reading.ts";

export { readFiles } from "./disk.ts";
export { exportYaml, fileJsonSchema } from "./export.ts";
export { notImported } from "./not-imported.ts";
export type { ReadOptions };

/** Reads text that was sent to us. It touches no disk, so it can include nothing and its paths stay as written. */
export async function readText(file: string, content: string, options: ReadOptions): Promise<FileSet> {
  const reading = new Reading(file, options.format ?? formatOf(file));
  reading.sent = true;
  await reading.attempt(async () => {
    if (Buffer.byteLength(content) > MAX_FILE_BYTES) reading.abandon(null, TOO_LARGE);
    await readContent(content, reading, options);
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
  return { ...(await assemble([reading], options)), files, digests: new Map(), folders: [] };
}
