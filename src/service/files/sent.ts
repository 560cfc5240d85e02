import { notImported } from "../../formats/not-imported.ts";
import { text } from "../../language/text.ts";
import { invalidField } from "../../model/errors.ts";
import { type Contents, type FileSet, refuseOver } from "../../model/files/file.ts";
import { readingOptions, type SentFiles } from "../../model/files/requests.ts";
import type { Context } from "../context.ts";

/** Up to this many bytes are parsed in a few milliseconds, which is less than starting a thread takes. */
const SMALL = 32 * 1024;

interface Circumstances {
  /** The name of the file in `content`. */
  path: string;
  /** Where the client's paths start, if they mean the same here. */
  folder?: string;
  /** The zone where the files name none. Null makes that an error. */
  default_timezone: string | null;
}

/** Reads the files of a request, or throws their errors. No file of this host is opened, whatever they include. */
export async function readSent(
  { cluster }: Context,
  request: SentFiles,
  { path, folder, default_timezone }: Circumstances,
): Promise<FileSet> {
  const { max_jitter_seconds } = cluster.settings;
  const { content, encoding, paths, files } = request;
  const given = { ...readingOptions.parse(request), default_timezone, max_jitter_seconds };
  const options = { ...given, now: cluster.store.clock.now(), anchor: "unknown" as const };
  const [formats, { readAside }] = await Promise.all([
    import("../../formats/index.ts"),
    import("../../formats/aside.ts"),
  ]);
  let set: FileSet;
  if (content !== undefined && !paths && !files) {
    const input = [path, encoding ? Buffer.from(content, encoding) : content, options] as const;
    set = await (content.length > SMALL ? readAside("readText", ...input) : formats.readText(...input));
  } else if (content === undefined && paths && files) {
    const entries = Object.entries(files);
    const contents: Contents = new Map(
      entries.map(([name, bytes]) => [name, bytes === null ? null : Buffer.from(bytes, "base64")]),
    );
    const size = entries.reduce((sum, [name, bytes]) => sum + name.length + (bytes?.length ?? 0), 0);
    const input = [contents, paths, options, folder] as const;
    set = await (size > SMALL ? readAside("readCopy", ...input) : formats.readCopy(...input));
  } else
    throw invalidField(
      "content",
      text("Give either content, or paths and files.", "Укажите либо content, либо paths и files."),
    );
  refuseOver(set.errors);
  return { ...set, warnings: [...set.warnings, ...notImported(set)] };
}
