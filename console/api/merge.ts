import { isObject, type Json, same } from "./json.ts";

// Two people's edits of one thing, put together part by part.

/** The keys that lead to a value, such as `["params", "region"]`. */
export type Path = string[];

/** Parts that both people changed in different ways. One side is chosen for all of them. */
export type Clash = Path[];

export interface MergeRules {
  /** The dotted paths of lists whose order means nothing, such as `tags`. Any other list is one part. */
  sets?: string[];
  /** Fields whose meaning depends on the first of them. If either person changes that one, they are one part. */
  together?: [leader: string, ...followers: string[]][];
}

export const valueAt = (whole: unknown, path: Path): unknown =>
  path.reduce((value, key) => (isObject(value) ? value[key] : undefined), whole);

export function withValue<T>(whole: T, [key, ...rest]: Path, value: unknown): T {
  if (key === undefined) return value as T;
  return { ...whole, [key]: withValue(valueAt(whole, [key]), rest, value) };
}

/** The smallest parts that differ. */
export function changedParts(before: unknown, after: unknown, path: Path = []): Path[] {
  if (!isObject(before) || !isObject(after)) return same(before, after) ? [] : [path];
  return Object.keys({ ...before, ...after }).flatMap((key) => changedParts(before[key], after[key], [...path, key]));
}

/** The fields of a PATCH that turns one into the other. Null unsets a field. */
export const changedFields = (before: Json, after: Json): Json =>
  Object.fromEntries(
    Object.keys({ ...before, ...after })
      .filter((field) => !same(before[field] ?? null, after[field] ?? null))
      .map((field) => [field, after[field] ?? null]),
  );

/** Keeps what either person added, and drops what either removed. */
const mergeSets = (base: unknown[], mine: unknown[], theirs: unknown[]): unknown[] =>
  [...new Set([...theirs, ...mine])].filter(
    (item) => !base.includes(item) || (mine.includes(item) && theirs.includes(item)),
  );

/** Both `mine` and `theirs` were made from `base`. Where they clash, the result has mine. */
export function merge<T>(base: T, mine: T, theirs: T, rules: MergeRules = {}): { merged: T; clashes: Clash[] } {
  const sides = (path: Path): unknown[] => [base, mine, theirs].map((side) => valueAt(side, path));
  const differ = (a: T, b: T, part: Path[]): boolean => part.some((path) => !same(valueAt(a, path), valueAt(b, path)));
  const groups = (rules.together ?? []).filter(([leader]) =>
    [mine, theirs].some((side) => differ(base, side, [[leader]])),
  );
  const singles = changedParts(base, theirs).filter(([field = ""]) => !groups.some((group) => group.includes(field)));

  let merged = mine;
  const clashes: Clash[] = [];
  for (const part of [...groups.map((group) => group.map((field) => [field])), ...singles.map(widened)]) {
    if (!differ(base, theirs, part) || !differ(mine, theirs, part)) continue;
    const [first = []] = part;
    const [old, my, their] = sides(first);
    if (!differ(base, mine, part)) for (const path of part) merged = withValue(merged, path, valueAt(theirs, path));
    else if (rules.sets?.includes(first.join(".")) && Array.isArray(old) && Array.isArray(my) && Array.isArray(their))
      merged = withValue(merged, first, mergeSets(old, my, their));
    else if (!clashes.some((clash) => same(clash, part))) clashes.push(part);
  }
  return { merged, clashes };

  /** If I removed the object that they changed something in, the part in question is that whole object. */
  function widened(path: Path): Path[] {
    const gone = path.findIndex((_, depth) => !isObject(valueAt(mine, path.slice(0, depth))));
    return [gone < 0 ? path : path.slice(0, gone)];
  }
}
