import { Checkbox, TextInput } from "@mantine/core";
import { lazy, type ReactNode, Suspense, useState } from "react";
import type { Json } from "../api/json.ts";
import { fieldName } from "../i18n/fields.ts";
import { dictionary } from "../i18n/language.ts";
import { SecondsField } from "../ui/numbers.tsx";
import { isEmpty } from "../ui/Value.tsx";
import { type PartProps, withUsualOverlap } from "./draft.ts";

const YamlField = lazy(async () => ({ default: (await import("../scripts/YamlField.tsx")).YamlField }));

const t = dictionary("runbook", {
  ask: ["Ask for params in a form when it is run", "Спрашивать параметры в форме при запуске"],
  approval: ["A second person must approve its runs", "Запуски должен одобрить второй человек"],
  approvalHint: ["Only an admin can change this later.", "Изменить это потом сможет только администратор."],
  if: ["Only if", "Только если"],
  role: ["Approver's role", "Роль одобряющего"],
  within: ["Wait for an answer", "Ждать ответа"],
  withinHint: [
    "A day by default, and never past the next tick.",
    "По умолчанию сутки, но не дольше следующего срабатывания.",
  ],
});

const EXAMPLE = "site: { enum: [staging, production] }\napi_key: { type: string, writeOnly: true }";

export function Runbook({ form }: PartProps): ReactNode {
  const { inputs, approval } = form.values;
  const [wanted, setWanted] = useState(false);
  const asking = wanted || !isEmpty(inputs);
  const terms: Json = approval === true ? {} : (approval ?? {});
  const setInputs = (inputs: Json): void => form.set(withUsualOverlap(form.values, { inputs }));
  function setTerm(name: string, value: unknown): void {
    const given = Object.entries({ ...terms, [name]: value }).filter(([, each]) => each);
    form.set({ approval: given.length > 0 ? Object.fromEntries(given) : true });
  }
  const text = (name: "if" | "role") => ({
    label: t(name),
    error: form.errorAt(`approval.${name}`),
    value: String(terms[name] ?? ""),
    onChange: ({ currentTarget }: { currentTarget: HTMLInputElement }) => setTerm(name, currentTarget.value),
  });
  return (
    <>
      <Checkbox
        label={t("ask")}
        checked={asking}
        onChange={({ currentTarget: { checked } }) => {
          setWanted(checked);
          if (!checked) setInputs({});
        }}
      />
      {asking && (
        <Suspense>
          <YamlField
            map
            label={fieldName("inputs")}
            example={EXAMPLE}
            error={form.errorAt("inputs")}
            value={isEmpty(inputs) ? undefined : inputs}
            onChange={(value) => {
              setWanted(true);
              setInputs((value ?? {}) as Json);
            }}
          />
        </Suspense>
      )}
      <Checkbox
        label={t("approval")}
        description={approval && t("approvalHint")}
        checked={approval !== null}
        onChange={(event) => form.set({ approval: event.currentTarget.checked || null })}
      />
      {approval && (
        <div className="fields">
          <TextInput {...text("if")} classNames={{ input: "mono" }} placeholder='params.site == "production"' />
          <TextInput {...text("role")} />
          <SecondsField
            label={t("within")}
            description={t("withinHint")}
            error={form.errorAt("approval.within_seconds")}
            value={(terms.within_seconds ?? null) as number | null}
            onChange={(seconds) => setTerm("within_seconds", seconds)}
          />
        </div>
      )}
    </>
  );
}
