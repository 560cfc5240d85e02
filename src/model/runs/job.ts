import { z } from "zod";
import { text } from "../../language/text.ts";
import { saying } from "../validate.ts";

/** A connection of the caller's with a transaction open on it: anything that has pg's `query`. */
export interface CallersTransaction {
  query(text: string, values: string[]): Promise<{ rows: unknown[] }>;
}

export const enqueueOptions = z.strictObject({
  tx: z
    .custom<CallersTransaction>(
      (value) => typeof (value as CallersTransaction | null)?.query === "function",
      saying(
        text("Expected a connection with query(text, values).", "Ожидается соединение с методом query(text, values)."),
      ),
    )
    .optional(),
});
export type EnqueueOptions = z.input<typeof enqueueOptions>;
