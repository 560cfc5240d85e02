import { parentPort, workerData } from "node:worker_threads";
import type { FileSet } from "../model/files/file.ts";
import { writeJson } from "../model/json.ts";
import { chunks } from "../model/lists.ts";
import { readCopy, readFiles, readText } from "./index.ts";

// The thread of `readAside`. Lists go back in pieces, because taking in one large message would hold the server too.

const PIECE = 500;
const readers = { readFiles, readCopy, readText };

export type Readers = typeof readers;
export interface AsideJob {
  reader: keyof Readers;
  input: unknown[];
}
export interface AsideAnswer extends Pick<FileSet, "digests" | "contents"> {
  /** The JSON of the other fields, with every list empty. */
  rest: string;
  pieces: [list: string, json: Uint8Array<ArrayBuffer>][];
}

function answer({ digests, contents, ...set }: FileSet): void {
  const lists = Object.entries(set).filter((entry): entry is [string, never[]] => Array.isArray(entry[1]));
  const encoder = new TextEncoder();
  const pieces = lists.flatMap(([list, items]): AsideAnswer["pieces"] =>
    [...chunks(items, PIECE)].map((piece) => [list, encoder.encode(writeJson(piece))]),
  );
  const rest = writeJson({ ...set, ...Object.fromEntries(lists.map(([list]) => [list, []])) });
  parentPort?.postMessage(
    { digests, contents, rest, pieces } satisfies AsideAnswer,
    pieces.map(([, json]) => json.buffer),
  );
}

const { reader, input } = workerData as AsideJob;
void (readers[reader] as (...input: unknown[]) => Promise<FileSet>)(...input).then(answer);
