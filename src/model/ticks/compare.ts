interface Ticking {
  next(after: number): number | null;
}

const AHEAD_MS = 366 * 86_400_000;
const MOST_COMPARED = 400;

/** The ticks that only one of two timings has, among their first few hundred in the year from the next one. */
export function differingTicks(before: Ticking, after: Ticking, now: number): { dropped: number[]; added: number[] } {
  const [dropped, added]: [number[], number[]] = [[], []];
  const next = (timing: Ticking, at: number): number => timing.next(at) ?? Number.POSITIVE_INFINITY;
  let [old, fresh] = [next(before, now), next(after, now)];
  const until = Math.min(old, fresh) + AHEAD_MS;
  for (let compared = 0; compared < MOST_COMPARED; compared++) {
    const at = Math.min(old, fresh);
    if (at >= until) break;
    if (old !== fresh) (old === at ? dropped : added).push(at);
    if (old === at) old = next(before, at);
    if (fresh === at) fresh = next(after, at);
  }
  return { dropped, added };
}
