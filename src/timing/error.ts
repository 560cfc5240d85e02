import { clip } from "../language/clip.ts";
import { type Text, text } from "../language/text.ts";

export class TimingError extends Error {
  override readonly name = "TimingError";
  readonly field: string;
  readonly text: Text;

  constructor(field: string, message: Text) {
    super(message.en);
    this.field = field;
    this.text = message;
  }
}

/** A value as a message shows it: short, whatever was sent. */
function quote(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(clip(value));
  if (Array.isArray(value)) return value.length ? "[…]" : "[]";
  return typeof value === "object" && value !== null ? "{…}" : String(value);
}

export function badValue(field: string, value: unknown, form: Text, suggestion?: string | null): TimingError {
  const got =
    value === undefined
      ? text("but it is missing", "но значение не задано")
      : text(`got ${quote(value)}`, `получено ${quote(value)}`);
  const hint = suggestion
    ? text(` Did you mean "${suggestion}"?`, ` Возможно, имелось в виду "${suggestion}"?`)
    : text("", "");
  return new TimingError(
    field,
    text(`Expected ${form.en}, ${got.en}.${hint.en}`, `Ожидается ${form.ru}, ${got.ru}.${hint.ru}`),
  );
}
