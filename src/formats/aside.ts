import { once } from "node:events";
import { setImmediate as breathe } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import type { FileSet } from "../model/files/file.ts";
import { readJson } from "../model/json.ts";
import { ownFile } from "../packages/own-files.ts";
import type { AsideAnswer, AsideJob, Readers } from "./aside-worker.ts";
import { readCopy, readFiles, readText } from "./index.ts";

const readers = { readFiles, readCopy, readText };

/** Runs a reader in a thread of its own. Parsing a large file takes seconds, and a server must keep time meanwhile. */
export async function readAside<R extends keyof Readers>(
  reader: R,
  ...input: Parameters<Readers[R]>
): Promise<FileSet> {
  const file = ownFile("formats/aside-worker.js");
  // Inside an application's bundle there is no file for a thread to run.
  if (!file) return (readers[reader] as (...given: typeof input) => Promise<FileSet>)(...input);
  const worker = new Worker(file, { workerData: { reader, input } satisfies AsideJob, execArgv: [] });
  const [{ digests, contents, rest, pieces }] = (await once(worker, "message")) as [AsideAnswer];
  const set = { ...readJson(rest), digests, contents };
  const decoder = new TextDecoder();
  for (const [list, json] of pieces) {
    set[list].push(...readJson(decoder.decode(json)));
    await breathe();
  }
  return set;
}
