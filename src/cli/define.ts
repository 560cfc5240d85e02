import { type Command, InvalidArgumentError } from "commander";

// What the definitions of commands share. Nothing here is slow to load.

/** Adds a command. It can't be added without an example. */
export function define(parent: Command, usage: string, summary: string, examples: [string, ...string[]]): Command {
  const lines = examples.map((example) => `  $ tickwell ${example}`).join("\n");
  const command = parent.command(usage).description(summary);
  const path = parent.parent ? `${parent.name()} ${command.name()}` : command.name();
  return command.addHelpText("after", `\nExamples:\n${lines}`).showHelpAfterError(`See \`tickwell ${path} --help\`.`);
}

export interface Json {
  json?: boolean;
}
export const JSON_FLAG = ["--json", "print JSON, for programs"] as const;

export function positiveNumber(value: string): number {
  if (!/^[1-9]\d{0,14}$/.test(value)) throw new InvalidArgumentError("Expected a whole number above 0.");
  return Number(value);
}

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
