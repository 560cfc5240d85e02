import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { text } from "../../language/text.ts";
import { decrypt, encrypt } from "../../model/encryption.ts";
import { conflict, invalidField, isOutage, TickwellError } from "../../model/errors.ts";
import { deleteRequest, getRequest, insertRequest, saveAnswer } from "../../store/access/requests.ts";
import type { Tx } from "../../store/db.ts";
import type { Store } from "../../store/store.ts";
import type { Context } from "../context.ts";

// Carries a request out at most once for its Idempotency-Key, on whichever instances its repeats arrive.
// The key is stored by the operation's own first transaction, so that it exists exactly when the effect does.

const POLL_MS = 100;
const POLLS = 50;

export interface Keyed {
  key: string;
  /** The token or cookie. Each has keys of its own, and only it can decrypt a stored answer, which may hold a token. */
  credential: string;
  /** All of the request that must be the same in a repeat. */
  content: string;
}

class AlreadyStored extends Error {}

export async function once(
  context: Context,
  { key, credential, content }: Keyed,
  operation: (context: Context) => Promise<string>,
): Promise<{ answer: string; replayed: boolean }> {
  const { store } = context.cluster;
  const derive = (purpose: string): Buffer => createHmac("sha256", credential).update(`${key}\n${purpose}`).digest();
  const [id, fingerprint] = [derive("id").toString("hex"), derive(`content\n${content}`).toString("hex")];
  const replay = async () => ({
    answer: decrypt(derive("answer"), await answerOf(store, id, fingerprint)),
    replayed: true,
  });
  if (await getRequest(store, id)) return replay();

  let stored = false;
  async function storeKey(tx: Tx): Promise<void> {
    if (stored) return;
    if (!(await insertRequest(tx, id, fingerprint))) throw new AlreadyStored();
    tx.afterCommit(() => {
      stored = true;
    });
  }
  try {
    const answer = await operation(beginningWith(context, storeKey));
    // The work is done, so this caller gets the answer even if the database has just gone away.
    if (stored) await saveAnswer(store, id, encrypt(derive("answer"), answer)).catch(unlessOutage);
    return { answer, replayed: false };
  } catch (error) {
    if (error instanceof AlreadyStored) return replay();
    if (!(error instanceof TickwellError) || isOutage(error)) throw error;
    // A refused request changes nothing, so its key is free again. But the refusal may be due to a twin that got there first.
    if (stored) await deleteRequest(store, id);
    else if (await getRequest(store, id)) return replay();
    throw error;
  }
}

function unlessOutage(error: unknown): void {
  if (!isOutage(error)) throw error;
}

/** The same context, in which every transaction begins with `first`. */
function beginningWith(context: Context, first: (tx: Tx) => Promise<void>): Context {
  const { cluster } = context;
  const transaction: Store["transaction"] = (work, limit_ms) =>
    cluster.store.transaction((tx) => first(tx).then(() => work(tx)), limit_ms);
  const store = Object.create(cluster.store, { transaction: { value: transaction } });
  return { ...context, cluster: Object.create(cluster, { store: { value: store } }), keyed: true };
}

/** Waits a few seconds for a first request that is still being answered. */
async function answerOf(store: Store, id: string, fingerprint: string): Promise<string> {
  for (let poll = 0; poll < POLLS; poll++) {
    const request = await getRequest(store, id);
    if (request && request.fingerprint !== fingerprint)
      throw invalidField(
        "Idempotency-Key",
        text("This key was used for a different request.", "Этот ключ уже использован для другого запроса."),
      );
    if (request?.answer != null) return request.answer;
    await sleep(POLL_MS);
  }
  throw conflict(
    "no_answer_yet",
    text(
      "A request with this Idempotency-Key was accepted, and is not carried out again. It is still at work, or its answer was lost: ask again, or look at what it changed.",
      "Запрос с этим Idempotency-Key уже принят и повторно не выполняется. Он ещё в работе, или его ответ потерян: повторите позже или посмотрите, что он изменил.",
    ),
  );
}
