import { base64Spellings, formsOf, textSpellings } from "./spellings.ts";

const MASK = "***";
/** The lengths of line at which programs wrap base64. */
const WRAP_WIDTHS = [60, 64, 72, 76];

/** A text to search, and the way back from a place in it to that place in the original. */
interface View {
  text: string;
  place(at: number): number;
}

const asItIs = (text: string): View => ({ text, place: (at) => at });

/** Without its line breaks, so that base64 is found however it was wrapped. */
function unwrapped(original: string): View {
  let places: number[] | undefined;
  return {
    text: original.replace(/[\r\n]/g, ""),
    place(at) {
      places ??= Array.from(original.matchAll(/[^\r\n]/g), ({ index }) => index);
      return places[at] ?? original.length;
    },
  };
}

/** Where the end of the text begins to spell one of these, or the text's length. */
function firstUnfinished(text: string, spellings: Set<string>): number {
  let start = text.length;
  for (const spelling of spellings) {
    const first = spelling.charAt(0);
    let at = text.indexOf(first, text.length - spelling.length + 1);
    while (at >= 0 && at < start && !spelling.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
    if (at >= 0) start = Math.min(start, at);
  }
  return start;
}

/** Finds the values that it has been told to hide, in any of their spellings. */
export class Masker {
  readonly #plain = new Set<string>();
  readonly #base64 = new Set<string>();
  readonly #shortest: number;

  /** A value of fewer than `shortest` characters is not hidden. */
  constructor(shortest: number) {
    this.#shortest = shortest;
  }

  hide(value: string): void {
    for (const form of formsOf(value)) {
      if (form.trim().length < this.#shortest) continue;
      for (const each of textSpellings(form)) if (each.length >= this.#shortest) this.#plain.add(each);
      for (const each of base64Spellings(form)) this.#base64.add(each);
    }
  }

  #views(text: string): [View, Set<string>][] {
    const plain: [View, Set<string>] = [asItIs(text), this.#plain];
    return this.#base64.size === 0 ? [plain] : [plain, [unwrapped(text), this.#base64]];
  }

  /** Where secrets lie in the text: in order, and joined where they overlap. */
  #spans(original: string): [number, number][] {
    const found: [number, number][] = [];
    for (const [{ text, place }, spellings] of this.#views(original))
      for (const spelling of spellings)
        for (let at = text.indexOf(spelling); at >= 0; at = text.indexOf(spelling, at + spelling.length))
          found.push([place(at), place(at + spelling.length - 1) + 1]);
    const spans: [number, number][] = [];
    for (const span of found.sort((a, b) => a[0] - b[0])) {
      const last = spans.at(-1);
      if (last && span[0] < last[1]) last[1] = Math.max(last[1], span[1]);
      else spans.push(span);
    }
    return spans;
  }

  /** Whether masking would hide any of the text. */
  finds(original: string): boolean {
    return this.#views(original).some(([{ text }, spellings]) => [...spellings].some((each) => text.includes(each)));
  }

  /** Gives a function that takes a file's blocks in order, and says whether a secret ends in each. */
  scanner(): (block: Uint8Array) => boolean {
    if (this.#plain.size === 0) return () => false;
    const decoder = new TextDecoder();
    let held = "";
    return (block) => {
      const text = held + decoder.decode(block, { stream: true });
      if (this.finds(text)) return true;
      held = text.slice(this.settledLength(text, 0));
      return false;
    };
  }

  /** Also makes the text storable: no NUL, and no half of a surrogate pair. */
  mask(text: string): string {
    let masked = "";
    let at = 0;
    for (const [start, end] of this.#spans(text)) {
      masked += text.slice(at, start) + MASK;
      at = end;
    }
    return (masked + text.slice(at)).replace(/\0|\p{Surrogate}/gu, "\uFFFD");
  }

  /**
   * How much of the text can be masked now. The rest may be the beginning of a secret. `column` is how many characters
   * of its first line came before it.
   */
  settledLength(text: string, column: number): number {
    let length = firstUnfinished(text, this.#plain);
    if (this.#base64.size > 0) {
      // The end of an ordinary line is not held back, so that a live log shows it at once.
      const ended = /[\r\n]$/.test(text);
      const lines = text.replace(/\r?\n?$/, "");
      const lastBreak = lines.lastIndexOf("\n");
      const width = lastBreak < 0 ? column + lines.length : lines.length - lastBreak - 1;
      if (!ended || WRAP_WIDTHS.includes(width)) {
        const view = unwrapped(text);
        const start = firstUnfinished(view.text, this.#base64);
        if (start < view.text.length) length = Math.min(length, view.place(start));
      }
    }
    if (length === text.length) return length;
    return this.#spans(text).find(([start, end]) => start < length && length < end)?.[0] ?? length;
  }

  /** How much of a text that follows a gap may be the end of a secret. */
  severedLength(original: string): number {
    let length = 0;
    for (const [{ text, place }, spellings] of this.#views(original)) {
      let longest = 0;
      for (const spelling of spellings)
        for (let size = spelling.length - 1; size > longest; size--)
          if (text.startsWith(spelling.slice(-size))) longest = size;
      if (longest > 0) length = Math.max(length, place(longest - 1) + 1);
    }
    return this.#spans(original).find(([start, end]) => start < length && length < end)?.[1] ?? length;
  }
}
