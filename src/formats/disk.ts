import { createReadStream } from "node:fs";
import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { dirname, extname, isAbsolute, join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { type Text, text } from "../language/text.ts";
import { type FileSet, MAX_FILE_BYTES } from "../model/files/file.ts";
import { sha256 } from "../model/sha256.ts";
import { assemble } from "./assemble.ts";
import { decode } from "./decode.ts";
import { EXTENSIONS, formatOf, readContent } from "./formats.ts";
import { about, type Include, Reading, type ReadOptions } from "./reading.ts";

export const TOO_LARGE = text("A file is limited to 16 MiB.", "Размер файла ограничен 16 МиБ.");

const REASONS: Record<string, Text> = {
  ENOENT: text("There is no such file or folder.", "Нет такого файла или папки."),
  EACCES: text("No permission to read it.", "Нет прав на чтение."),
};

/** A path to read, and how. */
interface Request extends Include {
  includer?: Reading;
  /** The real paths of the files that led here. */
  chain: string[];
  /** Found in a folder, where nobody asked for it by name. */
  listed?: boolean;
}

/** Reads files and folders with all that they include. A bad or missing one is an error in the result. */
export async function readFiles(paths: string[], options: ReadOptions): Promise<FileSet> {
  const readings: Reading[] = [];
  const files: FileSet["files"] = [];
  const digests = new Map<string, string>();
  const folders: string[] = [];
  const seen = new Set<string>();
  const passwd = await readFile("/etc/passwd", "utf8").catch(() => "");
  const users = new Set(passwd.match(/^[^:#\n]+(?=:)/gm));

  async function visit(request: Request): Promise<void> {
    const { path, includer, line, chain } = request;
    const absolute = resolve(path);
    const reading = new Reading(path, request.format ?? formatOf(absolute));
    if (includer) reading.includer = { reading: includer, timezone: request.timezone };
    readings.push(reading);
    // Trouble with an included path belongs on the line that names it.
    const refuse = (message: Text): Promise<void> =>
      includer?.attempt(() => includer.error(line, about(path, message))) ??
      reading.attempt(() => reading.error(null, message));

    // A pipe has no real path, and a missing file fails below.
    const real = await realpath(path).catch(() => absolute);
    if (chain.includes(real))
      return refuse(text("The files include each other in a circle.", "Файлы включают друг друга по кругу."));
    if (seen.has(real)) {
      if (!request.listed)
        reading.warn(null, text("Is named twice, and read once.", "Указан дважды, прочитан один раз."));
      return;
    }
    seen.add(real);

    const found = await load(path).catch((error: NodeJS.ErrnoException) => error);
    if (Array.isArray(found)) {
      folders.push(absolute);
      for (const name of await choose(found, reading))
        await visit({ ...request, path: join(path, name), listed: true });
      return;
    }
    files.push({ path: absolute, format: reading.format });
    if (found instanceof Error)
      return refuse(
        REASONS[found.code ?? ""] ?? text(`Can't be read (${found.code}).`, `Не удаётся прочитать (${found.code}).`),
      );
    if (found.length > MAX_FILE_BYTES) return refuse(TOO_LARGE);
    digests.set(absolute, sha256(found));
    // Packages leave empty files in /etc/cron.d, and one of those must not stop its neighbours.
    if (found.length === 0 && request.listed && reading.format === "system-crontab")
      return reading.warn(null, text("The file is empty.", "Файл пуст."));

    const { format, user = options.user, fallback_script = options.fallback_script } = request;
    const context = { ...options, format, user, fallback_script, users, folder: dirname(absolute) };
    await reading.attempt(() => readContent(decode(found, reading), reading, context));
    for (const include of reading.includes)
      await visit({
        ...include,
        path: isAbsolute(include.path) ? include.path : join(dirname(path), include.path),
        includer: reading,
        chain: [...chain, real],
      });
  }

  for (const path of paths) await visit({ path, line: null, format: options.format, chain: [] });
  return { ...(await assemble(readings, options)), files, digests, folders };
}

/** A folder's names, or a file's bytes up to one past the limit: a pipe or a device has no size to ask for. */
async function load(path: string): Promise<string[] | Buffer> {
  if ((await stat(path)).isDirectory()) return readdir(path);
  return buffer(createReadStream(path, { end: MAX_FILE_BYTES }));
}

/** The names in a folder that stand for schedules. YAML is first, as it may say how to read its neighbours. */
async function choose(names: string[], folder: Reading): Promise<string[]> {
  const chosen: string[] = [];
  for (const name of names.filter((each) => !each.startsWith(".")).sort()) {
    const extension = extname(name).toLowerCase();
    const known = EXTENSIONS.has(extension) || /^(|\.cron|\.(system-)?crontab)$/.test(extension);
    // A link that leads nowhere may be in the middle of a swap, so it must fail instead of vanishing.
    const entry = await stat(join(folder.file, name)).catch(() => null);
    const regular = entry?.isFile() ?? true;
    if (known && regular && !/^#|~$|,v$/.test(name)) chosen.push(name);
    else
      folder.warn(
        null,
        text(
          `"${name}" is left out: it is a folder, a leftover, or has an unknown extension. To read it, name it.`,
          `«${name}» пропущен: это папка, резервная копия или файл с незнакомым расширением. Чтобы прочитать его, укажите его явно.`,
        ),
      );
  }
  if (chosen.length === 0)
    folder.warn(null, text("The folder holds no files to read.", "В папке нет подходящих файлов."));
  const rank = (name: string): number => (formatOf(name) === "yaml" ? 0 : 1);
  return chosen.sort((a, b) => rank(a) - rank(b));
}
