import { setImmediate as breathe } from "node:timers/promises";
import type { z } from "zod";
import { type Text, text } from "../../language/text.ts";
import { authorize, can, SOMEWHERE } from "../../model/access/access.ts";
import { TickwellError } from "../../model/errors.ts";
import { filesQuery, type Reference } from "../../model/requests.ts";
import { unpack } from "../../model/runs/packing.ts";
import type { Run } from "../../model/runs/run.ts";
import { validate } from "../../model/validate.ts";
import type { RunFiles } from "../../model/views/output.ts";
import { readFileChunks, storedFiles } from "../../store/output/files.ts";
import { type Stored, storageOf } from "../../store/output/storage.ts";
import { isConcealed } from "../alerts/conceal.ts";
import type { Context } from "../context.ts";
import { runAt } from "../find.ts";

type FilesQuery = z.input<typeof filesQuery>;

const CUT = {
  log: text("Its log was cut to stay within storage_limit.", "Его журнал сокращён, чтобы уложиться в storage_limit."),
  files: text(
    "Its files were removed to stay within storage_limit.",
    "Его файлы удалены, чтобы уложиться в storage_limit.",
  ),
};

/** What `storage_limit` has taken from a run. */
export async function cutsOf({ cluster }: Context, run: Run): Promise<Text[]> {
  const cut = run.attempt === 0 ? [] : (await storageOf(cluster.store, [run.id])).filter((stored) => stored.cut);
  return [...new Set(cut.map(({ kind }) => CUT[kind]))];
}

const WITHHELD = text(
  'The file holds a secret, so downloading it needs the permission "scripts".',
  "В файле есть секрет, поэтому для его скачивания нужно право «scripts».",
);

/** Those who may write the team's scripts can read its secrets anyway, so only they get `with_secrets`. */
type Found = Stored & { with_secrets: boolean };

async function filesAt(context: Context, reference: Reference, query: FilesQuery): Promise<Found | undefined> {
  const { store } = context.cluster;
  authorize(context.actor, "view", SOMEWHERE);
  const { attempt } = validate(filesQuery, query);
  const run = await runAt(store, reference, context.actor, "view");
  const stored = isConcealed(context, run) ? [] : await storageOf(store, [run.id]);
  const found = stored.findLast((each) => each.kind === "files" && each.attempt === (attempt ?? run.attempt));
  return found && { ...found, with_secrets: can(context.actor, "scripts", run) };
}

/** The files of a run's latest attempt, or of another, by name. */
export async function listFiles(context: Context, reference: Reference, query: FilesQuery = {}): Promise<RunFiles> {
  const stored = await filesAt(context, reference, query);
  if (!stored || stored.cut) return { items: [], next_cursor: null, removed: stored !== undefined };
  const files = await storedFiles(context.cluster.store, stored);
  const items = files.map(({ name, size, secret }) => ({
    name,
    size,
    attempt: stored.attempt,
    ...(secret === 1 && !stored.with_secrets && { withheld: true as const }),
  }));
  return { items, next_cursor: null, removed: false };
}

/** One file's bytes. If it is removed meanwhile the stream fails, so that no reader takes a part for the whole. */
export async function readFile(
  context: Context,
  reference: Reference,
  name: string,
  query: FilesQuery = {},
): Promise<AsyncIterable<Uint8Array>> {
  const { store } = context.cluster;
  const stored = await filesAt(context, reference, query);
  if (stored?.cut) throw new TickwellError("not_found", "files_removed", CUT.files);
  const file = stored && (await storedFiles(store, stored)).find((each) => each.name === name);
  if (!stored || !file)
    throw new TickwellError(
      "not_found",
      "not_found",
      text(`The run has no file "${name}".`, `У запуска нет файла «${name}».`),
    );
  if (file.secret && !stored.with_secrets) throw new TickwellError("forbidden", "forbidden", WITHHELD);

  return (async function* () {
    for (let [position, read] = [-1, 0]; read < file.size; await breathe()) {
      const chunks = (await readFileChunks(store, { ...stored, after: { name, position } })).filter(
        (each) => each.name === name,
      );
      for (const chunk of chunks.length > 0 ? chunks : [null]) {
        if (chunk?.position !== read) throw new TickwellError("not_found", "files_removed", CUT.files);
        [position, read] = [read, read + chunk.size];
        yield unpack(chunk.packed);
      }
    }
  })();
}
