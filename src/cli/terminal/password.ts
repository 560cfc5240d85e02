import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { CliError } from "../error.ts";
import { say } from "../language.ts";

/** Asks on the terminal for a line after each prompt, and shows nothing of what is typed. */
export async function askUnseen(prompts: string[]): Promise<string[]> {
  // With no output to write to, nothing is echoed.
  const terminal = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  const lines = terminal[Symbol.asyncIterator]();
  const answers: string[] = [];
  try {
    for (const prompt of prompts) {
      process.stderr.write(prompt);
      const { value, done } = await lines.next();
      process.stderr.write("\n");
      if (done) throw new CliError(say("Cancelled.", "Отменено."));
      answers.push(value);
    }
    return answers;
  } finally {
    terminal.close();
  }
}

/** Asked for twice on a terminal, unseen; otherwise the first line of standard input. Never an argument, which `ps` shows. */
export async function readPassword(): Promise<string> {
  if (!process.stdin.isTTY) return (await text(process.stdin)).split(/\r?\n/, 1).join("");
  const [password = "", again] = await askUnseen([say("Password: ", "Пароль: "), say("Once more: ", "Ещё раз: ")]);
  if (password === again) return password;
  throw new CliError(say("The two passwords differ.", "Пароли не совпадают."));
}
