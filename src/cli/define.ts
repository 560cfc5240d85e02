import { type Command, InvalidArgumentError } from "commander";

// What the definitions of commands share. Nothing here is slow to load.

/** Adds a command. It can't be added without an example. */
export function define(parent: Command, usage: string, summary: string, examples: [string, ...string[]]): Command {
  const lines = examples.map((example) => `  $ tickwell ${example}`).join("\n");
  return parent.command(usage).description(summary).addHelpText("after", `\nExamples:\n${lines}`);
}

export interface Json {
  json?: boolean;
}
export const JSON_FLAG = ["--json", "print JSON, for programs"] as const;

export function wholeNumber(value: string): number {
  if (!/^\d{1,15}$/.test(value)) throw new InvalidArgumentError("Expected a whole number.");
  return Number(value);
}

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
