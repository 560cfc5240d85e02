import type { Cluster } from "../engine/cluster/cluster.ts";
import type { LocalInstance } from "../engine/cluster/local.ts";
import type { Language } from "../language/text.ts";
import type { Actor } from "../model/access/access.ts";

/** What operations work on, whoever asks. */
export interface Services {
  readonly cluster: Cluster;
  readonly local: LocalInstance;
}

/** The first argument of every operation. The rest is untrusted input, which the operation checks itself. */
export interface Context extends Services {
  actor: Actor;
  language: Language;
  /** The request has an Idempotency-Key, which only transactions of `cluster.store` record. */
  keyed?: true;
}

/** Every operation is entered here, so that it sees the scripts and rules that other instances have just changed. */
export async function perform<A extends unknown[], R>(
  context: Context,
  operation: (context: Context, ...input: A) => R,
  ...input: A
): Promise<Awaited<R>> {
  await context.cluster.catalog.refresh();
  return await operation(context, ...input);
}
