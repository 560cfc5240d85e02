import type { Row, Value } from "../db.ts";

type Values = readonly (Value | undefined)[];

export const typeOf = (values: Values): "bigint" | "text" =>
  values.some((value) => typeof value === "string") ? "text" : "bigint";

/** A parameter for an array. Numbers need no quoting, and joining them is far quicker than the driver's way. */
export const arrayOf = (values: Values): unknown =>
  typeOf(values) === "text" ? values : `{${values.map((value) => value ?? "null").join()}}`;

export interface Batch {
  values: unknown[];
  /** The SQL for each column's value. */
  columns: Map<string, string>;
  /** The `from` item that gives the rows, as `batch`. */
  from: string;
  /** Only the key differs between the rows. */
  uniform: boolean;
}

/** Rows as parameters: a column that is the same in every row is sent once, and any other as an array. The key is $1. */
export function batchOf(rows: Row[], key: string): Batch {
  const values: unknown[] = [];
  const columns = new Map<string, string>();
  const arrays = new Map<string, string>();
  const [first = {}] = rows;
  for (const name of new Set([key, ...Object.keys(first)])) {
    const value = first[name] ?? null;
    if (name !== key && rows.every((row) => (row[name] ?? null) === value)) {
      columns.set(name, value === null ? "null" : `$${values.push(value)}::${typeOf([value])}`);
    } else {
      const column = rows.map((row) => row[name]);
      arrays.set(`"${name}"`, `$${values.push(arrayOf(column))}::${typeOf(column)}[]`);
      columns.set(name, `batch."${name}"`);
    }
  }
  return {
    values,
    columns,
    from: `unnest(${[...arrays.values()]}) as batch(${[...arrays.keys()]})`,
    uniform: arrays.size === 1,
  };
}
