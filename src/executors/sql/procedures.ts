// A PostgreSQL procedure that commits can't run inside a transaction. Trying it there would do its first part for nothing,
// and a sequence or a remote call is not rolled back, so its source is read first.

import type { SqlSession } from "./driver.ts";
import type { Statement } from "./statements.ts";

const COMMENTS_AND_STRINGS = /--.*|\/\*[\s\S]*?\*\/|'[^']*'/g;
/** As PL/pgSQL writes it, and then as Python and Perl do. */
const ENDS_TRANSACTION =
  /(;|\b(begin|then|else|loop))\s*(commit|rollback)\s*(;|and\s)|\b(plpy\.|spi_)(commit|rollback)\b/i;
const CALLS = /\bcall\s+(?:("[^"]+"|[^\s."(]+)\s*\.\s*)?("[^"]+"|[^\s."(]+)\s*\(/gi;

const SOURCES = `select prosrc from pg_proc p join pg_namespace n on n.oid = pronamespace
  where prokind = 'p' and proname = $2::name and coalesce(nspname = $1::name, pg_function_is_visible(p.oid))`;

/** A name as the catalog has it. */
const stored = (name: string): string =>
  name.startsWith('"') ? name.slice(1, -1) : name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

/** Whether a CALL or a DO has a COMMIT or a ROLLBACK in it, or in a procedure that it calls. */
export function endsTransaction(session: SqlSession, { sql }: Statement): Promise<boolean> {
  const known = new Map<string, boolean>();

  async function codeEnds(source: string): Promise<boolean> {
    const code = source.replace(COMMENTS_AND_STRINGS, " ");
    if (ENDS_TRANSACTION.test(code)) return true;
    for (const [, schema, name = ""] of code.matchAll(CALLS))
      if (await procedureEnds([schema ? stored(schema) : null, stored(name)])) return true;
    return false;
  }

  /** Of several with one name, all must: otherwise one that doesn't would lose its place in the script's transaction. */
  async function procedureEnds(name: (string | null)[]): Promise<boolean> {
    const key = String(name);
    if (known.has(key)) return known.get(key) === true;
    known.set(key, false);
    const sources: string[] = [];
    await session.run(SOURCES, name, { start() {}, add: ([source]) => sources.push(String(source)) });
    for (const source of sources) if (!(await codeEnds(source))) return false;
    known.set(key, sources.length > 0);
    return sources.length > 0;
  }

  const quoted = /^do\s+(?:language\s+\w+\s+)?e?'(.*)'/is.exec(sql)?.[1];
  return codeEnds(quoted?.replaceAll("''", "'") ?? sql);
}
