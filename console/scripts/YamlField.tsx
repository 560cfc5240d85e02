import type { ReactNode } from "react";
import { isObject } from "../api/json.ts";
import { CodeInput } from "../ui/CodeInput.tsx";
import { useTyped } from "../ui/typed.ts";
import { t } from "./words.ts";
import { readYaml, writeYaml } from "./yaml.ts";

interface YamlProps {
  label: string;
  error?: string;
  example: string;
  /** Whether it must hold names with values. */
  map?: boolean;
  /** Empty is undefined. */
  value: unknown;
  onChange: (value: unknown) => void;
}

export function YamlField({ value, onChange, error, map, ...rest }: YamlProps): ReactNode {
  const { text, type, problem, marks } = useTyped(value, onChange, {
    write: writeYaml,
    read(typed) {
      const reading = readYaml(typed);
      return map && "value" in reading && !isObject(reading.value ?? {}) ? { problem: t("notMap") } : reading;
    },
  });
  return (
    <div {...marks}>
      <CodeInput syntax="yaml" {...rest} error={problem ?? error} value={text} onChange={type} />
    </div>
  );
}
