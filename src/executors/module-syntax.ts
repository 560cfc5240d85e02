/** What jiti gives in place of code when it can't parse the source. */
const FAILURE = "exports.__JITI_ERROR__ = ";

export interface SyntaxFault {
  line: number;
  column: number;
  message: string;
}

/** Parses a module as a run would, and executes none of it. */
export async function syntaxFaultOf(source: string): Promise<SyntaxFault | null> {
  const { createJiti } = await import("jiti");
  const jiti = createJiti(process.cwd(), { fsCache: false });
  const code = jiti.transform({ source, filename: "module.ts", ts: true, async: true });
  if (!code.startsWith(FAILURE)) return null;
  const { line, column, message }: SyntaxFault = JSON.parse(code.slice(FAILURE.length));
  return { line, column: column + 1, message: message.trim().replace(/\.$/, "") };
}
