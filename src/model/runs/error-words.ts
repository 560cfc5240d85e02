import type { Language } from "../../language/text.ts";
import { ERROR_PHRASES } from "./error-phrases.ts";

// An attempt's error is stored as one text: Tickwell's own sentence in English, then whatever the script or the other
// side said. It is translated when it is shown, so that all of history reads in either language.

const MOST_NESTED = 12;
const PHRASES = ERROR_PHRASES.map(([en, ru]) => ({ en: en.split("{}"), ru: ru.split("{}") }));

/** What stands between the fixed pieces, if the line is made of them. */
function gapsIn(line: string, [first = "", ...pieces]: string[]): string[] | null {
  const last = pieces.pop();
  if (last === undefined) return line === first ? [] : null;
  if (!line.startsWith(first) || !line.endsWith(last)) return null;
  let rest = line.slice(first.length, line.length - last.length);
  const gaps: string[] = [];
  for (const piece of pieces) {
    const at = rest.indexOf(piece);
    if (at < 0) return null;
    gaps.push(rest.slice(0, at));
    rest = rest.slice(at + piece.length);
  }
  return [...gaps, rest];
}

/** A step's error holds that of its script, so what fills a gap is translated too. */
function inRussian(line: string, depth = 0): string {
  if (line === "" || depth === MOST_NESTED) return line;
  for (const { en, ru } of PHRASES) {
    const gaps = gapsIn(line, en);
    if (gaps) return ru.map((piece, at) => piece + inRussian(gaps[at] ?? "", depth + 1)).join("");
  }
  return line;
}

/** Only the first line can be Tickwell's own. An error that is not stays as it is. */
export const errorIn = (language: Language, error: string): string =>
  language === "en" ? error : error.replace(/^.*/, (line) => inRussian(line));
