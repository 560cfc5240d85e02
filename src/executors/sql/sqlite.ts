import Database from "better-sqlite3";
import { Refusal } from "../outcomes.ts";
import { codeOf, type Driver, jsonIfObject } from "./driver.ts";

/** SQLite has no booleans, and would take a JavaScript 7 for 7.0. */
const bindable = (value: unknown): unknown =>
  typeof value === "boolean" || Number.isSafeInteger(value) ? BigInt(value as number) : jsonIfObject(value);

export const driver: Driver = {
  async open(path, readonly) {
    const database = new Database(path, { readonly }).defaultSafeIntegers();
    return {
      // A write that follows a read can't wait for the lock, so several statements take it first.
      begin: (_, statements) => [statements > 1 ? "begin immediate" : "begin"],
      async run(sql, values, onRow) {
        const statement = database.prepare<unknown[], Record<string, unknown>>(sql);
        if (readonly && !statement.readonly) throw new Refusal("A timing's query is read-only.");
        if (!statement.reader) return { columns: [], affected: statement.run(values.map(bindable)).changes };
        for (const row of statement.iterate(values.map(bindable))) onRow(row);
        return { columns: statement.columns().map(({ name }) => name) };
      },
      close: async () => void database.close(),
    };
  },

  trouble: (error) => (/^SQLITE_(BUSY|LOCKED)/.test(codeOf(error)) ? "busy" : null),
};
