export type Value = string | number | null;
export type Row = Record<string, Value | undefined>;

/** Rows with the same columns, by column. In a batch of runs most columns have one value, which is then sent once. */
export interface Batch {
  size: number;
  same: Map<string, Value>;
  /** Never empty: the key, or else the first column, is always here. */
  varying: Map<string, Value[]>;
}

export function batchOf(rows: Row[], key?: string): Batch {
  const batch: Batch = { size: rows.length, same: new Map(), varying: new Map() };
  const [first = {}] = rows;
  const names = Object.keys(first);
  const lead = key ?? names.find((name) => first[name] != null);
  for (const name of new Set([lead ?? "", ...names])) {
    const value = first[name] ?? null;
    let index = name === lead ? 0 : 1;
    while (index > 0 && index < rows.length && (rows[index]?.[name] ?? null) === value) index++;
    if (index === rows.length) batch.same.set(name, value);
    else
      batch.varying.set(
        name,
        rows.map((row) => row[name] ?? null),
      );
  }
  return batch;
}
