export const pluck = <T, K extends keyof T>(items: readonly T[], key: K): T[K][] => items.map((item) => item[key]);

// Batches of runs pass through these. A hot `for` loop makes the JavaScript engine optimise the whole function around
// it, which costs time and memory. With `forEach` it optimises only the callback.

export function indexBy<T, K>(items: readonly T[], keyOf: (item: T) => K): Map<K, T> {
  const index = new Map<K, T>();
  items.forEach((item) => void index.set(keyOf(item), item));
  return index;
}

export function groupBy<T, K>(items: readonly T[], keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  items.forEach((item) => {
    if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  });
  return groups;
}

/** Those that pass the test, and the rest. */
export function partition<T>(items: readonly T[], test: (item: T) => boolean): [T[], T[]] {
  const [passed, rest]: [T[], T[]] = [[], []];
  items.forEach((item) => void (test(item) ? passed : rest).push(item));
  return [passed, rest];
}

export function* chunks<T>(items: readonly T[], size: number): Generator<T[]> {
  for (let from = 0; from < items.length; from += size) yield items.slice(from, from + size);
}

/** A copy without the fields that are undefined, so that laying it over another object unsets nothing. */
export const withoutUndefined = <T extends object>(fields: T): T =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
