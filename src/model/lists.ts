export const pluck = <T, K extends keyof T>(items: readonly T[], key: K): T[K][] => items.map((item) => item[key]);

export const indexBy = <T, K>(items: readonly T[], keyOf: (item: T) => K): Map<K, T> =>
  new Map(items.map((item) => [keyOf(item), item]));

export function groupBy<T, K>(items: readonly T[], keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return groups;
}

/** Those that pass the test, and the rest. */
export function partition<T>(items: readonly T[], test: (item: T) => boolean): [T[], T[]] {
  const [passed, rest]: [T[], T[]] = [[], []];
  for (const item of items) (test(item) ? passed : rest).push(item);
  return [passed, rest];
}

export function* chunks<T>(items: readonly T[], size: number): Generator<T[]> {
  for (let from = 0; from < items.length; from += size) yield items.slice(from, from + size);
}

/** A copy without the fields that are undefined, so that laying it over another object unsets nothing. */
export const withoutUndefined = <T extends object>(fields: T): T =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
