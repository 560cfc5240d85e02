import { Input, NativeSelect, TextInput, type TextInputProps } from "@mantine/core";
import { type ReactNode, useId } from "react";
import { exactNumber, isWide } from "../api/json.ts";
import { common } from "../i18n/common.ts";
import { dictionary, language, terms } from "../i18n/language.ts";
import { type Reading, useTyped } from "./typed.ts";

// Fields for numbers. No key is ever dropped: what can't be read is marked, and keeps the form from being sent.

const t = dictionary("numbers", {
  notNumber: ["Expected a number, such as 2 or 1.5.", "Ожидается число, например 2 или 1,5."],
  notWhole: ["Expected a whole number.", "Ожидается целое число."],
  notWholeSeconds: ["Expected a whole number of seconds.", "Ожидается целое число секунд."],
  tooLong: ["This has too many digits.", "Слишком много цифр."],
});

interface Limits {
  whole?: boolean;
  /** Whether a number that a double would round is reported as a `LosslessNumber`. Otherwise it is refused. */
  wide?: boolean;
}

function readNumber(typed: string, { whole, wide }: Limits = {}): Reading<number | null> {
  // In English a comma may separate thousands, so it is not guessed at.
  const text = language === "ru" ? typed.trim().replace(",", ".") : typed.trim();
  if (text === "") return { value: null };
  const [, sign, units, fraction, power = ""] =
    /^(?:(-)|\+)?(?=\.?\d)0*(\d*)(?:\.(\d*))?(e[-+]?\d+)?$/i.exec(text) ?? [];
  if (units === undefined) return { problem: t(whole ? "notWhole" : "notNumber") };
  const value = exactNumber(`${sign ?? ""}${units || 0}${fraction ? `.${fraction}` : ""}${power}`);
  if (whole && !Number.isInteger(Number(String(value)))) return { problem: t("notWhole") };
  return isWide(value) && !wide ? { problem: t("tooLong") } : { value: value as number };
}

interface NumberProps extends Pick<TextInputProps, "placeholder" | "description" | "withAsterisk" | "disabled"> {
  label: string;
  error?: string;
  /** Empty is null. */
  value: number | null;
  onChange: (value: number | null) => void;
}

export function NumberField({ value, onChange, error, whole, wide, ...rest }: NumberProps & Limits): ReactNode {
  const { text, type, problem, marks } = useTyped(value, onChange, {
    read: (typed) => readNumber(typed, { whole, wide }),
    write: (number) => String(number ?? ""),
  });
  return (
    <TextInput
      autoComplete="off"
      // A phone's keypad for numbers has no minus, which a param may need.
      inputMode={wide ? "text" : "decimal"}
      {...rest}
      {...marks}
      error={problem ?? error}
      value={text}
      onChange={(event) => type(event.currentTarget.value)}
    />
  );
}

const unitName = terms("unit", {
  seconds: ["seconds", "секунд"],
  minutes: ["minutes", "минут"],
  hours: ["hours", "часов"],
  days: ["days", "дней"],
});
const SECONDS = { seconds: 1, minutes: 60, hours: 3600, days: 86_400 };

interface Length {
  amount: string;
  unit: keyof typeof SECONDS;
}

function readLength({ amount, unit }: Length): Reading<number | null> {
  const reading = readNumber(amount);
  if ("problem" in reading || reading.value === null) return reading;
  // Binary fractions make 1.1 hours a hair more than 3960 seconds.
  const seconds = Number((reading.value * SECONDS[unit]).toPrecision(15));
  return Number.isInteger(seconds) ? { value: seconds } : { problem: t("notWholeSeconds") };
}

function writeLength(seconds: number | null): Length {
  const unit = (seconds && unitName.keys.findLast((each) => seconds % SECONDS[each] === 0)) || "minutes";
  return { amount: seconds === null ? "" : String(seconds / SECONDS[unit]), unit };
}

/** A length of time in seconds, typed in whichever unit suits it. */
export function SecondsField({ label, error, description, value, onChange, ...rest }: NumberProps): ReactNode {
  const id = useId();
  const { text, type, problem, marks } = useTyped(value, onChange, { read: readLength, write: writeLength });
  return (
    <Input.Wrapper id={id} label={label} error={problem ?? error} description={description}>
      <div className="joined">
        <Input
          id={id}
          autoComplete="off"
          inputMode="decimal"
          {...rest}
          {...marks}
          error={Boolean(problem ?? error)}
          value={text.amount}
          onChange={(event) => type({ ...text, amount: event.currentTarget.value })}
        />
        <NativeSelect
          aria-label={common("unit", { label })}
          data={unitName.choices}
          disabled={rest.disabled}
          value={text.unit}
          onChange={(event) => type({ ...text, unit: event.currentTarget.value as Length["unit"] })}
        />
      </div>
    </Input.Wrapper>
  );
}
