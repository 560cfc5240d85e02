import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { getPriority } from "node:os";
import { ownError } from "../../model/runs/error-words.ts";
import type { Limits } from "../../model/scripts/process-fields.ts";
import { ExplainedFailure } from "../outcomes.ts";
import { HAS_PROC } from "./proc.ts";

const OOM_SCORE = "/proc/self/oom_score_adj";
/** Half of the host's memory, in the kernel's scale. Another program's far larger process is still killed first. */
const OOM_HANDICAP = 500;

/** Only Linux has it. */
export const OWN_OOM_SCORE = existsSync(OOM_SCORE) ? readFileSync(OOM_SCORE, "utf8").trim() : undefined;
/** It tells the kernel to kill a job before Tickwell's own processes. */
export const JOB_OOM_SCORE = OWN_OOM_SCORE && String(Math.min(Number(OWN_OOM_SCORE) + OOM_HANDICAP, 1000));

/** A line of shell that gives that score to its process, and so to its children. */
export const DIE_FIRST = JOB_OOM_SCORE ? `echo ${JOB_OOM_SCORE} 2>&- >${OOM_SCORE}` : ":";

/** The words to put before a command. Throws if this host can't hold it to its limits. */
export function withinLimits({ memory, nice }: Limits = {}): string[] {
  if (memory && !HAS_PROC) throw new ExplainedFailure(ownError("memory_limit_unsupported"));
  const change = nice === undefined ? 0 : nice - getPriority();
  if (change === 0) return [];
  const [program, ...words] = [existsSync("/usr/bin/nice") ? "/usr/bin/nice" : "/bin/nice", "-n", String(change)];
  // Without the right to raise a priority, `nice` only complains and goes on.
  if (change < 0 && spawnSync(program, [...words, "/bin/sh", "-c", ":"]).stderr?.length !== 0)
    throw new ExplainedFailure(ownError("nice_refused", Number(nice), getPriority()));
  return [program, ...words];
}
