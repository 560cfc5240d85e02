import type { Params } from "../../model/fields.ts";
import { Refusal } from "../outcomes.ts";

export type Dialect = "postgres" | "mysql" | "sqlite";

export interface Statement {
  /** With the driver's own placeholders. */
  sql: string;
  values: unknown[];
  /** Its bare words, in lower case. */
  words: string[];
}

const BLOCK_COMMENT = /\/\*[\s\S]*?\*\//;
const [STRING, QUOTED, BACKTICKED] = [/'[^']*'/, /"[^"]*"/, /`[^`]*`/];
const ESCAPED_STRING = /'(?:[^'\\]|\\[\s\S]|'')*'/;

/** Where a colon or a semicolon is only text. */
const OPAQUE: Record<Dialect, RegExp[]> = {
  postgres: [
    new RegExp(`[eE]${ESCAPED_STRING.source}`),
    /(?<tag>\$(?:[\p{L}_][\p{L}\w]*)?\$)[\s\S]*?\k<tag>/u,
    STRING,
    QUOTED,
  ],
  mysql: [ESCAPED_STRING, /"(?:[^"\\]|\\[\s\S])*"/, BACKTICKED, /\/\*M?![\s\S]*?\*\//],
  sqlite: [STRING, QUOTED, BACKTICKED, /\[[^\]]*\]/],
};
const LINE_COMMENT: Record<Dialect, RegExp> = { postgres: /--.*/, mysql: /(?:--(?=\s|$)|#).*/, sqlite: /--.*/ };

const tokens = (dialect: Dialect): RegExp =>
  new RegExp(
    [
      ...OPAQUE[dialect].map((pattern) => pattern.source),
      `(?<blank>\\s+|${LINE_COMMENT[dialect].source}|${BLOCK_COMMENT.source})`,
      // Not in a cast (`a::int`), a slice (`a[1:n]`) or after a label (`again:loop`).
      /(?<![\p{L}\w:\]]):(?<param>[\p{L}_][\p{L}\w]*)/u.source,
      /(?<word>[\p{L}\w][\p{L}\w$]*)/u.source,
      "[\\s\\S]",
    ].join("|"),
    "gu",
  );

const ROUTINES = new Set(["trigger", "procedure", "function", "event"]);
const UNCOUNTED_ENDS = new Set(["if", "loop", "while", "repeat", "for"]);

/** Whether a semicolon here lies within the BEGIN … END of a trigger or a routine. */
function insideBody(words: string[]): boolean {
  const isRoutine = words[0] === "create" && words.slice(0, 8).some((word) => ROUTINES.has(word));
  if (!isRoutine && words.slice(0, 3).join(" ") !== "begin not atomic") return false;
  let depth = 0;
  for (const [index, word] of words.entries()) {
    if (word === "begin" || (word === "case" && words[index - 1] !== "end")) depth++;
    if (word === "end" && !UNCOUNTED_ENDS.has(words[index + 1] ?? "")) depth--;
  }
  return depth > 0;
}

/** Cuts a script into statements, and turns each `:name` into a bound value. */
export function splitStatements(source: string, dialect: Dialect, params: Params): Statement[] {
  const statements: Statement[] = [];
  let current: Statement | undefined;
  for (const { 0: token, groups = {} } of source.matchAll(tokens(dialect))) {
    if (token === ";" && !(current && insideBody(current.words))) current = undefined;
    else if (current || groups.blank === undefined) {
      if (!current) statements.push({ sql: "", values: [], words: [] });
      current = statements.at(-1) as Statement;
      if (groups.word !== undefined || token === ";") current.words.push(token.toLowerCase());
      if (groups.param === undefined) current.sql += token;
      else {
        if (!Object.hasOwn(params, groups.param))
          throw new Refusal(`The SQL uses :${groups.param}, but the run has no such param.`);
        const position = current.values.push(params[groups.param]);
        current.sql += dialect === "postgres" ? `$${position}` : "?";
      }
    }
  }
  return statements;
}
