import { text } from "../../language/text.ts";
import type { Reading } from "../reading.ts";

export interface ConfigEntry {
  value: string;
  line: number;
  /** Holds another key's value, so it must not be quoted in a message. */
  expanded: boolean;
  /** The line of the assignment that this one replaced. */
  replaces?: number;
}

export const REFERENCE = /\{@([^{}]{1,255})\}/g;
const PASSWORD_NAME = /psw|pwd|passw|(?<![a-z])pass(?![a-z])|secret|token|credential|(api|private|access).?key|парол/i;
const PASSWORD_VALUE = /:\/\/[^\s/:@]{0,255}:[^\s/@]{1,255}@|(password|pwd)=/i;
const MAX_INSERT = 64 * 1024;
const MAX_INSERTED = 32 * 1024 * 1024;

/**
 * The keys of a BGERP configuration. A reference that is undefined, too large or to a password stays as written:
 * whether that matters is for the user of the key to say.
 */
export function parseConfig(content: string, reading: Reading): Map<string, ConfigEntry> {
  const entries = new Map<string, ConfigEntry>();
  let inserted = 0;

  const expand = (source: string, line: number): string =>
    source.replace(REFERENCE, (reference, name: string) => {
      if (name.startsWith("inc:")) {
        const counter = name.slice("inc:".length);
        const last = PASSWORD_NAME.test(counter) ? "" : (entries.get(counter)?.value ?? "");
        const value = String((last.length < 16 ? Number.parseInt(last, 10) || 0 : 0) + 1);
        entries.set(counter, { value, line, expanded: true });
        return value;
      }
      const value = entries.get(name)?.value;
      if (value === undefined || value.length > MAX_INSERT || inserted > MAX_INSERTED) return reference;
      inserted += value.length;
      return PASSWORD_NAME.test(name) || PASSWORD_VALUE.test(value) ? reference : value;
    });

  const lines = content.split("\n").map((each) => each.trim());
  for (let index = 0; index < lines.length; index++) {
    const [source = "", line] = [lines[index], index + 1];
    const split = source.indexOf("=");
    if (source.startsWith("#")) continue;
    if (split < 0) {
      if (source.startsWith("scheduler.")) reading.error(line, text("Expected key=value.", "Ожидается ключ=значение."));
      continue;
    }
    const appends = source[split - 1] === "+";
    const key = expand(source.slice(0, appends ? split - 1 : split).trim(), line);
    // What is appended keeps its leading space, which is how words are joined.
    let written = appends ? source.slice(split + 1) : source.slice(split + 1).trim();
    if (written.trim() === "<<END") {
      const end = lines.indexOf("END", line);
      if (end < 0)
        reading.abandon(line, text("This <<END has no closing END.", "Для этого <<END нет закрывающего END."));
      written = lines.slice(line, end).join("\n");
      index = end;
    }
    const value = expand(written, line);
    const expanded = value !== written;
    const earlier = entries.get(key);
    if (appends && earlier)
      Object.assign(earlier, { value: earlier.value + value, expanded: earlier.expanded || expanded });
    else entries.set(key, { value, line, expanded, replaces: earlier?.line });
  }
  return entries;
}
