import { setImmediate as breathe } from "node:timers/promises";
import type { Cluster } from "../../engine/cluster/cluster.ts";
import { text } from "../../language/text.ts";
import { type TickwellError, unavailable } from "../../model/errors.ts";
import { chunks, partition } from "../../model/lists.ts";
import { BATCH, paced } from "../../model/paced.ts";
import type { ChangeReason } from "../../model/schedules/change.ts";
import type { Tx } from "../../store/db.ts";
import {
  clearJournal,
  getJournalHead,
  putJournalHead,
  putJournalStep,
  takeJournalStep,
} from "../../store/files/journal.ts";
import { lockDefinitions } from "../find.ts";
import { restoreBuiltIn } from "../schedules/cleanup-schedule.ts";
import { THING_KINDS } from "./kinds/index.ts";
import type { ThingKind, Writing } from "./kinds/kind.ts";
import { isShared, type WantedSet } from "./ownership.ts";
import type { ChangePlan } from "./plan.ts";

// Writes a plan, all or nothing. That is one transaction, except for a large plan on SQLite, whose one writer would
// keep every tick waiting. There the steps are first stored in a journal, one transaction decides that they count, and
// they are then carried out between ticks. If the process dies after that decision, the next one finishes them.

/** With more than this to write, SQLite takes the journal. */
const MOST_AT_ONCE = 2 * BATCH;

/** Thrown in a transaction whose plan no longer fits the database. */
export class Overtaken extends Error {}

export interface Author {
  actor: string;
  reason?: ChangeReason;
}

interface WriteStep extends Pick<WantedSet, "owner" | "via"> {
  kind: string;
  action: "put" | "remove";
  items: unknown[];
}

type Head = Author & { steps: number };

function stepsOf(plan: ChangePlan): WriteStep[] {
  return plan.sets.flatMap(({ set: { owner, via }, kinds }) => {
    const steps = (action: WriteStep["action"], which: ThingKind[]): WriteStep[] =>
      which.flatMap((kind) => {
        const all = kinds.get(kind)?.[action] ?? [];
        return [...chunks(all, kind.large ? BATCH : all.length)].map((items) => ({
          owner,
          via,
          kind: kind.name,
          action,
          items,
        }));
      });
    // A schedule goes before its successor comes, so the two never run side by side. What it used goes last.
    const [large, small] = partition(THING_KINDS, (kind) => kind.large === true);
    return [steps("put", small), steps("remove", large), steps("put", large), steps("remove", small.reverse())].flat();
  });
}

async function carryOut(
  writing: Omit<Writing, "owner" | "via">,
  { kind, action, items, owner, via }: WriteStep,
): Promise<void> {
  await THING_KINDS.find(({ name }) => name === kind)?.[action]({ ...writing, owner, via }, items);
}

/** `decide` runs under the definitions' lock before anything is changed, and `close` last. Either may throw. */
export async function writePlan(
  cluster: Cluster,
  plan: ChangePlan,
  author: Author,
  { decide, close }: Record<"decide" | "close", (tx: Tx) => Promise<void>>,
): Promise<void> {
  const { store } = cluster;
  const steps = stepsOf(plan);
  const size = steps.reduce((sum, step) => sum + step.items.length, 0);
  const journaled = !isShared(store) && size > MOST_AT_ONCE;
  if (journaled)
    for await (const batch of paced([...steps.entries()], 5))
      await store.transaction(async (tx) => {
        for (const [index, step] of batch) await putJournalStep(tx, index, step);
      });

  const overtaken = (): never => {
    throw new Overtaken();
  };
  await store.transaction(
    async (tx) => {
      tx.reason = author.reason;
      await lockDefinitions(tx);
      await decide(tx);
      if (journaled) await putJournalHead(tx, { ...author, steps: steps.length } satisfies Head);
      else {
        for (const step of steps) await carryOut({ cluster, tx, actor: author.actor, overtaken }, step);
        await restoreBuiltIn(cluster, tx, author.actor);
      }
      await close(tx);
    },
    60_000 + 2 * size,
  );
  if (journaled) await finishJournal(cluster).catch((error) => Promise.reject(unfinished(error)));
}

const unfinished = ({ message }: Error): TickwellError =>
  unavailable(
    "database_unavailable",
    text(
      `The change was accepted, but only part of it is stored so far (${message}). The rest follows at the next apply, reload or start.`,
      `Изменение принято, но пока сохранено не полностью (${message}). Остальное сохранится при следующем применении, перезагрузке файлов или запуске.`,
    ),
  );

/** Carries out what is left of a change that has been decided. */
export async function finishJournal(cluster: Cluster): Promise<void> {
  const { store, signals } = cluster;
  const head = await getJournalHead<Head>(store);
  if (!head) return;
  const { actor, reason, steps } = head;
  const overtaken = (id: string): void =>
    void signals.emit("notice", "warn", `"${id}" was changed while its set was being stored, and is left as it is.`);
  for (let index = 0; index < steps; index++) {
    await store.transaction(async (tx) => {
      tx.reason = reason;
      await lockDefinitions(tx);
      const step = await takeJournalStep<WriteStep>(tx, index);
      if (step) await carryOut({ cluster, tx, actor, overtaken }, step);
    });
    await breathe();
  }
  await store.transaction(async (tx) => {
    await restoreBuiltIn(cluster, tx, actor);
    await clearJournal(tx);
  });
}
