import { type Text, text } from "../language/text.ts";

export interface FieldError {
  /** A dotted path, such as `preset.minutes`. Empty for the input as a whole. */
  field: string;
  text: Text;
}

export type ErrorKind = "invalid" | "not_found" | "conflict" | "unauthorized" | "forbidden" | "unavailable";

/** A refusal that a person can act on. It is shown as a message, never as a stack trace. */
export class TickwellError extends Error {
  override readonly name = "TickwellError";
  readonly kind: ErrorKind;
  readonly code: string;
  readonly text: Text;
  readonly errors: FieldError[];

  constructor(kind: ErrorKind, code: string, message: Text, errors: FieldError[] = []) {
    super(message.en);
    this.kind = kind;
    this.code = code;
    this.text = message;
    this.errors = errors;
  }
}

export function invalid(errors: FieldError[]): TickwellError {
  const say = (language: keyof Text): string =>
    errors.map((error) => (error.field ? `${error.field}: ` : "") + error.text[language]).join("; ");
  return new TickwellError("invalid", "invalid", text(say("en"), say("ru")), errors);
}

export const invalidField = (field: string, message: Text): TickwellError => invalid([{ field, text: message }]);
export const notFound = (message: Text): TickwellError => new TickwellError("not_found", "not_found", message);
export const conflict = (code: string, message: Text): TickwellError => new TickwellError("conflict", code, message);
export const unavailable = (code: string, message: Text): TickwellError =>
  new TickwellError("unavailable", code, message);

export const isOutage = (error: unknown): boolean => error instanceof TickwellError && error.kind === "unavailable";

export function staleVersion(given: number, current: number): TickwellError {
  const message = text(
    `Someone changed it meanwhile: this edit is based on version ${given}, and it is now at ${current}.`,
    `Кто-то успел внести изменения: правка основана на версии ${given}, а текущая — ${current}.`,
  );
  return new TickwellError("conflict", "stale_version", message, [{ field: "version", text: message }]);
}

/** Runs `read`, and reports its field errors as lying under `path`. */
export function within<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof TickwellError) || error.errors.length === 0) throw error;
    throw invalid(error.errors.map((each) => ({ ...each, field: each.field ? `${path}.${each.field}` : path })));
  }
}

/** Reads each input. When there are several, errors name the index of the one at fault. */
export const readEach = <I, O>(inputs: I[], read: (input: I) => O): O[] =>
  inputs.map((input, index) => (inputs.length === 1 ? read(input) : within(String(index), () => read(input))));

/** The sentence to append after an unknown name; empty when there is nothing to suggest. */
export const didYouMean = (name: string | null): Text =>
  name === null ? text("", "") : text(` Did you mean "${name}"?`, ` Возможно, имелось в виду «${name}».`);
