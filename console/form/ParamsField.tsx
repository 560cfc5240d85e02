import { Button, Input, NativeSelect, NumberInput, Textarea, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { common } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { useScript } from "../scripts/catalog.ts";
import { inWords, isObject, type Json } from "../ui/Value.tsx";
import { readParams, writeParams } from "./params-text.ts";
import { t } from "./words.ts";

interface ParamsProps {
  /** Null while what is typed can't be read. */
  value: Json | null;
  onChange: (params: Json | null) => void;
  errorAt: (field: string) => string | undefined;
}

export function ParamsText({ value, onChange, errorAt }: ParamsProps): ReactNode {
  const [text, setText] = useState(() => writeParams(value ?? {}));
  const reading = readParams(text);
  const problem =
    ("bad_line" in reading && t("badLine", { n: reading.bad_line })) ||
    ("bad_json" in reading && t("badJson", { why: reading.bad_json }));
  return (
    <Textarea
      autosize
      minRows={3}
      spellCheck={false}
      classNames={{ input: "mono" }}
      aria-label={fieldName("params")}
      description={t("paramsHint")}
      error={problem || errorAt("params")}
      value={text}
      onChange={({ currentTarget: { value: typed } }) => {
        const read = readParams(typed);
        setText(typed);
        onChange("params" in read ? read.params : null);
      }}
    />
  );
}

interface PropertyProps {
  name: string;
  schema: Json;
  required: boolean;
  error: string | undefined;
  value: unknown;
  onChange: (value: unknown) => void;
}

function Property({ name, schema, required, error, value, onChange }: PropertyProps): ReactNode {
  const fallback = schema.default === undefined ? "" : inWords(schema.default);
  const shared = {
    label: String(schema.title ?? name),
    description: schema.description as string | undefined,
    withAsterisk: required,
    error,
  };
  const options = schema.type === "boolean" ? [true, false] : schema.enum;
  if (Array.isArray(options)) {
    const unset = { value: "-1", label: fallback ? `${common("unset")} (${fallback})` : common("unset") };
    return (
      <NativeSelect
        {...shared}
        data={[unset, ...options.map((option, at) => ({ value: String(at), label: inWords(option) }))]}
        value={options.indexOf(value)}
        onChange={(event) => onChange(options[Number(event.currentTarget.value)])}
      />
    );
  }
  const shown = typeof value === "number" ? value : String(value ?? "");
  if (schema.type === "string")
    return (
      <TextInput
        {...shared}
        placeholder={fallback}
        value={shown}
        onChange={(event) => onChange(event.currentTarget.value || undefined)}
      />
    );
  return (
    <NumberInput
      {...shared}
      hideControls
      allowDecimal={schema.type === "number"}
      placeholder={fallback}
      value={shown}
      onChange={(typed) => onChange(typed === "" || Number.isNaN(Number(typed)) ? undefined : Number(typed))}
    />
  );
}

const isSimple = (property: unknown): boolean =>
  isObject(property) &&
  (Array.isArray(property.enum) || ["string", "number", "integer", "boolean"].includes(String(property.type)));

/** A form where the script's schema has only simple fields and they cover the params; text otherwise, or on request. */
export function ParamsField({ script_id, ...props }: ParamsProps & { script_id: string }): ReactNode {
  const { value, onChange, errorAt } = props;
  const schema = useScript(script_id)?.params;
  const [asText, setAsText] = useState(false);
  const properties = isObject(schema?.properties) ? schema.properties : {};
  const names = Object.keys(properties);
  const fits =
    value &&
    names.length > 0 &&
    Object.values(properties).every(isSimple) &&
    Object.keys(value).every((key) => names.includes(key));
  const general = errorAt("params");
  const errors = names.map((name) => errorAt(`params.${name}`));
  // Once the text is in use it stays, so that it doesn't turn into a form between two keys.
  if (names.length > 0 && !fits && !asText) setAsText(true);
  return (
    <div className="stack tight">
      {fits && !asText ? (
        <div className="fields">
          {names.map((name, at) => (
            <Property
              key={name}
              name={name}
              schema={properties[name] as Json}
              required={[schema?.required].flat().includes(name)}
              error={errors[at]}
              value={value[name]}
              onChange={(changed) => onChange(JSON.parse(JSON.stringify({ ...value, [name]: changed })))}
            />
          ))}
          {general && !errors.includes(general) && <Input.Error>{general}</Input.Error>}
        </div>
      ) : (
        <ParamsText {...props} />
      )}
      {fits && (
        <Button variant="subtle" size="compact-xs" className="aside-button" onClick={() => setAsText(!asText)}>
          {t(asText ? "asForm" : "asText")}
        </Button>
      )}
    </div>
  );
}
