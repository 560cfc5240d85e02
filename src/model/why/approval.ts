import { clip } from "../../language/clip.ts";
import { type Text, text } from "../../language/text.ts";
import type { Params } from "../fields.ts";
import { writeJson } from "../json.ts";
import type { Run } from "../runs/run.ts";
import { zonedTime } from "../time-words.ts";

// The words of a run's approval, for "why", alerts and the list of what needs attention.

const MOST_VALUE_CHARS = 200;
const MOST_PARAMS_CHARS = 2500;

/** Who answered, when, and their note. */
export function answerWords({ detail }: Run, zone: string): Text | null {
  const answer = detail.approval?.answer;
  if (!answer) return null;
  const { by, approved, note } = answer;
  const [at, said] = [zonedTime(zone, answer.at), note ? `: "${note}"` : "."];
  return text(
    `${approved ? "Approved" : "Rejected"} by ${by} at ${at}${said}`,
    `${approved ? "Одобрен" : "Отклонён"} (${by}) ${at}${said}`,
  );
}

/** Who asks, and until when. */
export function questionWords({ id, detail, expires_at }: Run, zone: string): Text {
  const [by, role, until] = [detail.requested_by, detail.approval?.asked?.role, zonedTime(zone, Number(expires_at))];
  const who = by ? text(`, which ${by} asks for,`, `, который запрашивает ${by},`) : text("", "");
  const whose = role ? text(` by someone with the role "${role}"`, ` от человека с ролью «${role}»`) : text("", "");
  return text(
    `Run #${id}${who.en} waits for approval${whose.en} until ${until}.`,
    `Запуск #${id}${who.ru} ждёт одобрения${whose.ru} до ${until}.`,
  );
}

/** A line for each. Values are JSON, so that no value can pass for another line. */
export const paramLines = (params: Params, labels: Record<string, string>): string =>
  clip(
    Object.entries(params)
      .map(([name, value]) => `${labels[name]}: ${clip(writeJson(value), MOST_VALUE_CHARS)}`)
      .join("\n"),
    MOST_PARAMS_CHARS,
  );
