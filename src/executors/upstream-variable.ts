import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { writeJson } from "../model/json.ts";
import type { AttemptContext } from "../model/runs/attempt.ts";
import type { CommandFields } from "../model/scripts/script.ts";
import { refusal } from "./altered.ts";

// TICKWELL_UPSTREAM: the upstream runs as a process gets them.

type Given = AttemptContext["upstream"];

const NAME = "TICKWELL_UPSTREAM";
/** Linux's limit on one variable. */
export const MAX_VARIABLE_BYTES = 128 * 1024;
const MAX_SCRIPT_BYTES = 1024 * 1024;

const bytes = (value: unknown): number => Buffer.byteLength(writeJson(value));
const omitted = ({ status, run_id }: Given[string]): object => ({ status, result: null, run_id, result_omitted: true });

/**
 * A command that never reads the variable must not fail for what is in it. So a result that was changed is left out,
 * and then the largest ones until the rest fit.
 */
export function upstreamVariable(upstream: Given): string {
  const entries = Object.entries(upstream);
  if (entries.length === 0) return "{}";
  const fitted = Object.fromEntries(entries.map(([key, run]) => [key, run.altered ? omitted(run) : run]));
  let excess = bytes({ [NAME]: fitted }) - MAX_VARIABLE_BYTES;
  const sized = (excess > 0 ? entries : []).map(([key, run]) => ({ key, run, size: bytes(fitted[key]) }));
  for (const { key, run, size } of sized.sort((a, b) => b.size - a.size)) {
    if (excess <= 0) break;
    fitted[key] = omitted(run);
    excess -= size - bytes(fitted[key]);
  }
  // With a thousand long keys, even the statuses alone are too much.
  return excess > 0 ? "null" : writeJson(fitted);
}

async function fileNamesIt(path: string): Promise<boolean> {
  try {
    const found = await stat(path);
    return found.isFile() && found.size <= MAX_SCRIPT_BYTES && (await readFile(path)).includes(NAME);
  } catch {
    return false;
  }
}

/** Fails a command that would miss a result which was left out: one that names the variable, itself or in its script. */
export async function refuseChangedUpstream({ command = [], stdin = "", cwd = "." }: CommandFields, upstream: Given) {
  const [key, { altered: [first] = [] } = {}] = Object.entries(upstream).find(([, run]) => run.altered) ?? [];
  if (key === undefined || !first) return;
  const words = typeof command === "string" ? command.split(/[\s"';|&()<>]+/) : command;
  const inFiles = await Promise.all([...new Set(words)].map((word) => fileNamesIt(resolve(cwd, word))));
  if ([...words, stdin].some((each) => each.includes(NAME)) || inFiles.includes(true))
    throw refusal("upstream", key, first);
}
