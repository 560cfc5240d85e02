import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Contents, FileSet } from "../../model/files/file.ts";
import { sha256 } from "../../model/sha256.ts";
import type { Configuration } from "../configuration.ts";
import { stateFolder, writePrivately } from "../local-servers.ts";

// A copy of the files that last loaded, so that a typo which a running server has refused doesn't stop its next start.

const [FOLDER, INDEX] = ["last-good", "index.json"];

interface Index {
  /** Which files were asked for, and with which flags. The copy serves no other command. */
  command: string;
  paths: string[];
  folder: string;
  /** Each path with the name of its copy, or null for a folder. */
  contents: [string, string | null][];
}

/** A broken file may be the one that names the data folder, so that is also noted outside it. */
const pointerOf = ({ command }: Configuration): string =>
  join(stateFolder(), "data-folders", sha256(command).slice(0, 16));

/** The copies are private, as files may hold passwords. The index comes last, so a crash leaves the older set whole. */
export async function keepLastGood(configuration: Configuration, data_dir: string, set: FileSet): Promise<void> {
  const folder = join(data_dir, FOLDER);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const present = await readdir(folder);
  const write = async (name: string, content: Uint8Array | string): Promise<void> => {
    await writeFile(join(folder, "new"), content, { mode: 0o600, flush: true });
    await rename(join(folder, "new"), join(folder, name));
  };
  const index: Index = {
    command: configuration.command,
    paths: configuration.paths,
    folder: process.cwd(),
    contents: [],
  };
  for (const [path, bytes] of set.contents) {
    const name = set.digests.get(resolve(path)) ?? null;
    if (bytes && name && !present.includes(name)) await write(name, bytes);
    index.contents.push([path, name]);
  }
  await write(INDEX, JSON.stringify(index));
  const kept = new Set([INDEX, ...set.digests.values()]);
  for (const name of present) if (!kept.has(name)) await rm(join(folder, name), { force: true });
  if (data_dir !== configuration.usual_data_dir) writePrivately(pointerOf(configuration), data_dir);
  else await rm(pointerOf(configuration), { force: true }).catch(() => {});
}

/** The set that this command last served, if there is a copy and it still reads without errors. */
export async function readLastGood(configuration: Configuration): Promise<FileSet | null> {
  try {
    const noted = await readFile(pointerOf(configuration), "utf8").catch(() => configuration.usual_data_dir);
    const folder = join(configuration.given_data_dir ?? noted, FOLDER);
    const index: Index = JSON.parse(await readFile(join(folder, INDEX), "utf8"));
    if (index.command !== configuration.command) return null;
    const contents: Contents = new Map();
    for (const [path, name] of index.contents)
      contents.set(path, name === null ? null : await readFile(join(folder, name)));
    const set = await configuration.readCopy(contents, index.paths, index.folder);
    return set.errors.length === 0 ? set : null;
  } catch {
    // With no usable copy the start fails over the files' own errors, which are the ones to mend.
    return null;
  }
}
