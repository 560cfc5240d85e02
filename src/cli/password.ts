import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { Failure } from "./failure.ts";
import { say } from "./language.ts";

/** Asked for twice on a terminal, unseen; otherwise the first line of standard input. Never an argument, which `ps` shows. */
export async function readPassword(): Promise<string> {
  if (!process.stdin.isTTY) return (await text(process.stdin)).split(/\r?\n/, 1).join("");
  // With no output to write to, nothing is echoed.
  const terminal = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  const lines = terminal[Symbol.asyncIterator]();
  const ask = async (prompt: string): Promise<string> => {
    process.stderr.write(prompt);
    const { value, done } = await lines.next();
    process.stderr.write("\n");
    if (done) throw new Failure(say("Cancelled.", "Отменено."));
    return value;
  };
  try {
    const password = await ask(say("Password: ", "Пароль: "));
    if (password === (await ask(say("Once more: ", "Ещё раз: ")))) return password;
    throw new Failure(say("The two passwords differ.", "Пароли не совпадают."));
  } finally {
    terminal.close();
  }
}
