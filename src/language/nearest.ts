import { distance } from "fastest-levenshtein";

const MAX_LENGTH = 200;

/** The candidate that `name` is plausibly a typo of, whatever the letter case. */
export function nearest(name: string, candidates: Iterable<string>): string | null {
  if (name.length > MAX_LENGTH) return null;
  const typed = name.toLowerCase();
  const letters = (word: string): string => [...word].sort().join("");
  const allowed = Math.min(3, Math.floor(typed.length / 3));
  let best: string | null = null;
  let least = allowed + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - typed.length) > allowed) continue;
    const known = candidate.toLowerCase();
    let slips = distance(typed, known);
    // Two swapped letters are one slip of the fingers, though two edits.
    if (slips === 2 && letters(typed) === letters(known)) slips = 1;
    if (slips < least) [best, least] = [candidate, slips];
  }
  return best;
}
