import { type Context, perform } from "../service/context.ts";
import { operations } from "../service/index.ts";

type Bound<T> = T extends (context: Context, ...rest: infer A) => infer R
  ? (...rest: A) => R
  : { [K in keyof T]: Bound<T[K]> };

/** Everything that the HTTP API can do, as methods. */
export type Api = Bound<typeof operations>;

type Operation = (context: Context, ...rest: unknown[]) => unknown;

function bind(value: unknown, context: Context): unknown {
  // It gives an iterable at once, where all others give a promise.
  if (value === operations.changes.watch) return operations.changes.watch.bind(null, context);
  if (typeof value === "function") return (...rest: unknown[]) => perform(context, value as Operation, ...rest);
  return Object.fromEntries(Object.entries(value as object).map(([name, each]) => [name, bind(each, context)]));
}

export const apiFor = (context: Context): Api => bind(operations, context) as Api;
