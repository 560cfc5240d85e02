import { NativeSelect, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { useCan } from "../api/session.ts";
import type { Draft, PartProps } from "../form/draft.ts";
import { fieldName } from "../i18n/fields.ts";
import { ScriptPicker } from "../scripts/ScriptPicker.tsx";
import { SecondsField } from "../ui/numbers.tsx";
import { t } from "./words.ts";

// The parts of the schedule form for a webhook and for `wait_for`.

type WaitFor = NonNullable<Draft["wait_for"]>;

const MONO = { classNames: { input: "mono" }, spellCheck: false, autoComplete: "off" };
const SCHEMES = [
  { value: "", label: t("unsigned") },
  { value: "github", label: "GitHub" },
  { value: "standard", label: "Standard Webhooks" },
];

const useTrusted = ({ team }: Draft): boolean => useCan(team ? { team } : undefined)("scripts");

/** `about` gives the label and the complaint of one of the preset's fields. */
export function WebhookFields({
  form,
  about,
}: PartProps & { about(name: string): { label: string; error?: string } }): ReactNode {
  const { preset } = form.values;
  const set = (changes: object): void => form.set({ preset: { ...preset, ...changes } });
  const disabled = !useTrusted(form.values);
  return (
    <>
      <NativeSelect
        {...about("verify")}
        data={SCHEMES}
        disabled={disabled}
        description={t("addressLater")}
        value={String(preset.verify ?? "")}
        onChange={({ currentTarget: { value } }) =>
          set(value ? { verify: value } : { verify: undefined, secret: undefined })
        }
      />
      {Boolean(preset.verify) && (
        <TextInput
          {...MONO}
          {...about("secret")}
          disabled={disabled}
          description={t("secretHint")}
          value={/secrets\.(\S*?)\s*\}\}/.exec(String(preset.secret))?.[1] ?? ""}
          onChange={({ currentTarget: { value } }) => set({ secret: `\${{ secrets.${value.replace(/\s/g, "")} }}` })}
        />
      )}
      <TextInput
        {...MONO}
        {...about("if")}
        disabled={disabled}
        description={t("ifHint")}
        placeholder={'event.body.ref == "refs/heads/main"'}
        value={String(preset.if ?? "")}
        onChange={({ currentTarget: { value } }) => set({ if: value || undefined })}
      />
    </>
  );
}

export function CheckFields({ form }: PartProps): ReactNode {
  const { wait_for, kind, team } = form.values;
  const trusted = useTrusted(form.values);
  const set = (changes: WaitFor): void => form.set({ wait_for: { ...wait_for, ...changes } });
  const way = !wait_for ? "" : wait_for.script_id === undefined ? "command" : "script";
  function choose(chosen: string): void {
    if (chosen === "script") set({ script_id: "", command: undefined, cwd: undefined, confined: undefined });
    else if (chosen === "command") set({ script_id: undefined, command: "" });
    else form.set({ wait_for: null });
  }
  const errors = Object.fromEntries(
    ["script_id", "command", "every_seconds", "until", "within_seconds"].map((name) => [
      name,
      form.errorAt(`wait_for.${name}`),
    ]),
  );
  const general = form.errorAt("wait_for");
  const ways = [
    { value: "", label: t("noCheck") },
    { value: "script", label: t("byScript") },
    { value: "command", label: t("byCommand"), disabled: !trusted },
  ];
  return (
    <>
      <NativeSelect
        label={t("checkKind")}
        description={kind === "watch" && t("watchHint")}
        data={ways}
        error={Object.values(errors).includes(general) ? undefined : general}
        value={way}
        onChange={(event) => choose(event.currentTarget.value)}
      />
      {way === "script" && (
        <ScriptPicker
          team={team}
          label={t("checkScript")}
          error={errors.script_id}
          value={wait_for?.script_id ?? ""}
          onChange={(script_id) => set({ script_id })}
        />
      )}
      {way === "command" && trusted && (
        <TextInput
          {...MONO}
          label={t("checkCommand")}
          description={t("commandHint")}
          error={errors.command}
          // A list of arguments would not survive being edited as one line.
          readOnly={Array.isArray(wait_for?.command)}
          value={[wait_for?.command].flat().join(" ")}
          onChange={(event) => set({ command: event.currentTarget.value })}
        />
      )}
      {wait_for && (way === "script" || trusted) && (
        <SecondsField
          label={t("every")}
          error={errors.every_seconds}
          value={wait_for.every_seconds ?? null}
          onChange={(seconds) => set({ every_seconds: seconds ?? undefined })}
        />
      )}
      {wait_for && (way === "script" || trusted) && kind !== "watch" && (
        <div className="fields">
          <TextInput
            label={t("until")}
            placeholder="06:00"
            error={errors.until}
            value={wait_for.until ?? ""}
            onChange={(event) => set({ until: event.currentTarget.value || undefined })}
          />
          <SecondsField
            label={fieldName("within_seconds")}
            error={errors.within_seconds}
            value={wait_for.within_seconds ?? null}
            onChange={(seconds) => set({ within_seconds: seconds ?? undefined })}
          />
        </div>
      )}
    </>
  );
}
