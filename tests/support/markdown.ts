import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked, type Token } from "marked";

export const ROOT = join(import.meta.dirname, "../..");

/** Every page of the manual, by its path from the root. */
export const PAGES = [".", "docs", "docs/guides"].flatMap((folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name)),
);

/** A page's tokens at every depth, in reading order. */
export function tokensOf(page: string): Token[] {
  const tokens: Token[] = [];
  marked.walkTokens(marked.lexer(readFileSync(join(ROOT, page), "utf8")), (token) => void tokens.push(token));
  return tokens;
}

export const blocksOf = (page: string, ...languages: string[]): string[] =>
  tokensOf(page).flatMap((token) => (token.type === "code" && languages.includes(token.lang) ? [token.text] : []));
