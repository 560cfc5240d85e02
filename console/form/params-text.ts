import { type Json, readJson, same, writeJson } from "../api/json.ts";

export type Reading = { params: Json } | { bad_line: number } | { bad_json: string };

/** A value is JSON only where writing it back gives the same text, so 007 and 1.10 stay as typed. */
function readValue(text: string): unknown {
  try {
    const value = readJson(text);
    return writeJson(value) === text ? value : text;
  } catch {
    return text;
  }
}

/** Params as people type them: `key=value` lines, or a JSON object. `read` makes a value of a line's text. */
export function readParams(text: string, read = readValue): Reading {
  if (text.trimStart().startsWith("{")) {
    try {
      return { params: readJson(text) };
    } catch (error) {
      return { bad_json: (error as Error).message };
    }
  }
  const pairs: [string, unknown][] = [];
  for (const [at, line] of text.split("\n").entries()) {
    const equals = line.indexOf("=");
    const key = line.slice(0, Math.max(equals, 0)).trim();
    if (key) pairs.push([key, read(line.slice(equals + 1).trim())]);
    else if (line.trim()) return { bad_line: at + 1 };
  }
  return { params: Object.fromEntries(pairs) };
}

/** As lines where they read back the same, and otherwise as JSON. */
export function writeParams(params: Json, read = readValue): string {
  const lines = Object.entries(params)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${value}`)
    .join("\n");
  return same(readParams(lines, read), { params }) ? lines : writeJson(params, 2);
}
