import type { Batch, Value } from "../batch.ts";

export const typeOf = (values: readonly Value[]): "bigint" | "text" =>
  values.some((value) => typeof value === "string") ? "text" : "bigint";

/** A parameter for an array. Numbers need no quoting, and joining them is far quicker than the driver's way. */
export const arrayOf = (values: readonly Value[]): unknown =>
  typeOf(values) === "text" ? values : `{${values.includes(null) ? values.map(String) : values}}`;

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
