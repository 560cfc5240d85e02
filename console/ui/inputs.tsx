import { Input, NativeSelect, NumberInput, type NumberInputProps } from "@mantine/core";
import { type ReactNode, useId, useState } from "react";
import { common } from "../i18n/common.ts";
import { terms } from "../i18n/language.ts";

interface OptionalNumber {
  label: string;
  error?: string;
  placeholder?: string;
  description?: string;
  value: number | null;
  onChange: (value: number | null) => void;
}

/** Empty is null. */
export function CountInput({
  value,
  onChange,
  ...rest
}: OptionalNumber & Omit<NumberInputProps, "value" | "onChange">): ReactNode {
  return (
    <NumberInput
      hideControls
      allowNegative={false}
      allowDecimal={false}
      {...rest}
      value={value ?? ""}
      onChange={(typed) => onChange(typed === "" || Number.isNaN(Number(typed)) ? null : Number(typed))}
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
type Unit = keyof typeof SECONDS;

/** A length of time in seconds, typed in whichever unit suits it. */
export function SecondsInput({ label, error, description, placeholder, value, onChange }: OptionalNumber): ReactNode {
  const id = useId();
  const [unit, setUnit] = useState<Unit>(
    (value && unitName.keys.findLast((each) => value % SECONDS[each] === 0)) || "minutes",
  );
  const amount = value === null ? null : value / SECONDS[unit];
  const change = (amount: number | null, unit: Unit): void => {
    setUnit(unit);
    onChange(amount === null ? null : amount * SECONDS[unit]);
  };
  return (
    <Input.Wrapper id={id} label={label} error={error} description={description}>
      <div className="joined">
        <CountInput
          id={id}
          label=""
          placeholder={placeholder}
          aria-invalid={Boolean(error)}
          value={amount}
          onChange={(typed) => change(typed, unit)}
        />
        <NativeSelect
          aria-label={common("unit", { label })}
          data={unitName.choices}
          value={unit}
          onChange={(event) => change(amount, event.currentTarget.value as Unit)}
        />
      </div>
    </Input.Wrapper>
  );
}

interface TogglesProps<T> {
  label: string;
  error?: string;
  choices: { value: T; label: string }[];
  value: T[];
  onChange: (value: T[]) => void;
}

/** Any of a few short choices, as a row of keys. With `single`, exactly one. */
export function Toggles<T>({
  label,
  error,
  choices,
  value,
  onChange,
  single,
}: TogglesProps<T> & { single?: boolean }): ReactNode {
  const name = useId();
  const toggled = (chosen: T): T[] =>
    single
      ? [chosen]
      : choices.map((choice) => choice.value).filter((each) => (each === chosen) !== value.includes(each));
  return (
    <fieldset className="toggles">
      <legend>{label}</legend>
      <div>
        {choices.map((choice) => (
          <label key={choice.label}>
            <input
              type={single ? "radio" : "checkbox"}
              name={name}
              checked={value.includes(choice.value)}
              onChange={() => onChange(toggled(choice.value))}
            />
            {choice.label}
          </label>
        ))}
      </div>
      {error && <Input.Error mt={6}>{error}</Input.Error>}
    </fieldset>
  );
}
