import { text } from "../../language/text.ts";
import { lateWords, slowWords } from "../alerts/deadlines.ts";
import { describeMiss } from "../alerts/miss.ts";
import { isExecuting } from "../runs/run.ts";
import type { Present } from "./present.ts";
import { type Reason, sentences } from "./reason.ts";

/** What needs a person, though it keeps no run from starting. */
export function troublesOf({ schedule: { definition }, late, miss, live, now }: Present): Reason[] {
  const { timezone, external, slow_after_seconds } = definition;
  const reasons: Reason[] = [];
  if (late) reasons.push({ code: "late", text: lateWords(late, definition), due_at: late.due_at });
  if (miss) {
    const remedy = external
      ? text(
          "Check on the job where it runs, and dismiss this.",
          "Проверьте задачу там, где она выполняется, и скройте напоминание.",
        )
      : text("Run it now, or dismiss it.", "Выполните его сейчас или скройте напоминание.");
    reasons.push({ code: "missed", text: sentences(describeMiss(miss, timezone), remedy), due_at: miss.last_due_at });
  }
  const limit_ms = (slow_after_seconds ?? Number.POSITIVE_INFINITY) * 1000;
  const slow = live.find((run) => isExecuting(run) && now - Number(run.started_at) >= limit_ms);
  if (slow)
    reasons.push({ code: "slow", text: slowWords(slow.id, now - Number(slow.started_at), limit_ms), run_id: slow.id });
  return reasons;
}
