import { z } from "zod";
import { text } from "../../language/text.ts";
import { invalidField } from "../errors.ts";
import { validate } from "../validate.ts";

/** A connection of the caller's with a transaction open on it: anything that has pg's `query`. */
export interface CallersTransaction {
  query(text: string, values: string[]): Promise<{ rows: unknown[] }>;
}

export interface EnqueueOptions {
  tx?: CallersTransaction;
}

const known = z.strictObject({ tx: z.null() });

/** Checks the options of `enqueue`, without looking inside the connection. */
export function transactionIn(options?: EnqueueOptions): CallersTransaction | undefined {
  if (options === undefined) return undefined;
  validate(known, { ...options, tx: null });
  if (options.tx === undefined || typeof options.tx?.query === "function") return options.tx;
  throw invalidField(
    "tx",
    text("Expected a connection with query(text, values).", "Ожидается соединение с методом query(text, values)."),
  );
}
