// This folder talks to the terminal: output that is safe to print, tables that fit its width, and hidden input.

import { styleText } from "node:util";
import { writeJson } from "../../model/json.ts";
import { linesOf } from "./width.ts";

// Control characters, and the marks that reorder or break a line.
const UNSAFE = /[\p{Cc}\u202a-\u202e\u2066-\u2069\u2028\u2029]/gu;

/** Text that can only be read: whatever a terminal would obey is spelled out. Tabs and line breaks stay. */
export const plain = (value: string): string =>
  value.replaceAll("\r\n", "\n").replace(UNSAFE, (mark) => {
    return mark === "\n" || mark === "\t" ? mark : `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

export function paint(style: Style | undefined, value: string, stream: NodeJS.WriteStream = process.stdout): string {
  const coloured = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return style && value && coloured ? styleText(style, value, { validateStream: false }) : value;
}

/** The answer, on standard output. */
export function print(line = "", style?: Style): void {
  process.stdout.write(`${paint(style, plain(line))}\n`);
}

/** A remark beside the answer, on standard error, where it spoils no pipe. */
export function remark(line: string, style: Style = "dim"): void {
  process.stderr.write(`${paint(style, plain(line), process.stderr)}\n`);
}

export function warn(message: string): void {
  const { columns } = process.stderr;
  remark(`! ${columns ? linesOf(message, columns - 2, "wrap").join("\n  ") : message}`, "yellow");
}

export function printJson(value: unknown): void {
  process.stdout.write(`${writeJson(value, 2)}\n`);
}

/** JSON for a program, or else what `show` prints for a person. */
export function answer<T>(options: { json?: boolean }, value: T, show: (value: T) => void): void {
  if (options.json) printJson(value);
  else show(value);
}

/** Sets what happens when output can't be written, as when a pipe is closed. */
export function onLostOutput(handler: (error: NodeJS.ErrnoException) => void): void {
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners("error").on("error", handler);
}
