import type { Batch, Value } from "../batch.ts";

export const typeOf = (values: readonly Value[]): "bigint" | "text" =>
  values.some((value) => typeof value === "string") ? "text" : "bigint";

/** JSON that an array literal reads differently: any escape but those of a quote and a backslash. */
const UNLIKE = /\\[^"\\]/;

/** A parameter for an array. Its literal is nearly JSON, which is written far quicker than the driver can do it. */
export function arrayOf(values: readonly Value[]): unknown {
  // This is quicker still for numbers, since the JavaScript engine caches the text of those that repeat, as times do.
  if (values.every((value) => typeof value === "number")) return `{${values.join()}}`;
  const json = JSON.stringify(values);
  return UNLIKE.test(json) ? values : `{${json.slice(1, -1)}}`;
}

interface Unnested {
  values: unknown[];
  /** The SQL for each column's value. */
  columns: Map<string, string>;
  /** The `from` item that gives the rows, as `batch`. */
  from: string;
}

/** A batch as parameters, of which the first is the array of its first column. */
export function unnest({ same, varying }: Batch): Unnested {
  const values: unknown[] = [];
  const arrays = [...varying.values()].map((column) => `$${values.push(arrayOf(column))}::${typeOf(column)}[]`);
  const columns = new Map([...varying.keys()].map((name) => [name, `batch."${name}"`]));
  const from = `unnest(${arrays}) as batch(${[...varying.keys()].map((name) => `"${name}"`)})`;
  for (const [name, value] of same)
    columns.set(name, value === null ? "null" : `$${values.push(value)}::${typeOf([value])}`);
  return { values, columns, from };
}
