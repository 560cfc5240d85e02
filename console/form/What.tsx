import { Checkbox, NativeSelect, Textarea, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import type { List } from "../../src/model/views/common.ts";
import { Confinement, TeamField } from "../access/team-parts.tsx";
import { useResource } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { fieldName } from "../i18n/fields.ts";
import { keyFrom } from "../schedules/keys.ts";
import { useScript } from "../scripts/catalog.ts";
import { scriptLabel } from "../scripts/label.ts";
import { ScriptPicker } from "../scripts/ScriptPicker.tsx";
import { Toggles } from "../ui/inputs.tsx";
import { MultiPicker } from "../ui/Picker.tsx";
import { useTyped } from "../ui/typed.ts";
import { inWords, isEmpty } from "../ui/Value.tsx";
import { Containment, containmentOf, Lines } from "./Containment.tsx";
import type { PartProps } from "./draft.ts";
import { FormFold } from "./FormFold.tsx";
import { PairsField, ParamsField } from "./ParamsField.tsx";
import { Runbook } from "./Runbook.tsx";
import { sourceName, t } from "./words.ts";

export const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
const MUST = { required: true, withAsterisk: false };

function Source({ form, editing }: PartProps & { editing?: boolean }): ReactNode {
  const { source, command, image } = form.values;
  const trusted = useCan(form.values.team ? form.values : undefined)("scripts");
  if (source === "external") return <p className="muted">{t("externalHint")}</p>;
  // A list of arguments would not survive being edited as one line.
  if (source === "command" && trusted && !Array.isArray(command))
    return (
      <Textarea
        autosize
        {...MUST}
        required={!image}
        classNames={{ input: "mono" }}
        placeholder="./backup.sh"
        {...form.text("command")}
      />
    );
  if (editing || source === "command")
    return (
      <TextInput
        readOnly
        label={fieldName("script_id")}
        value={scriptLabel(form.values)}
        description={editing && t("scriptFixed")}
      />
    );
  if (source === "script") return <ScriptPicker team={form.values.team} {...form.field("script_id")} />;
  return (
    <div className="fields lead">
      <NativeSelect data={METHODS} {...form.text("method")} />
      <TextInput {...MUST} placeholder="https://" description={t("urlHint")} {...form.text("url")} />
    </div>
  );
}

const AROUND = [
  "shell",
  "cwd",
  "user",
  "env",
  "env_file",
  "clean_env",
  "expand_variables",
  "stdin",
  "success_exit_codes",
  "skip_exit_codes",
] as const;

function ExitCodes({ form, name }: PartProps & { name: "success_exit_codes" | "skip_exit_codes" }): ReactNode {
  const { label, error, value, onChange } = form.field(name);
  const { text, type, problem, marks } = useTyped(value, onChange, {
    write: (codes) => codes?.join(", ") ?? "",
    read: (typed) =>
      /^[\d\s,]*$/.test(typed) ? { value: typed.match(/\d+/g)?.map(Number) } : { problem: t("notExitCodes") },
  });
  return (
    <TextInput
      {...marks}
      label={label}
      error={problem ?? error}
      value={text}
      onChange={(event) => type(event.currentTarget.value)}
    />
  );
}

function AroundCommand({ form }: PartProps): ReactNode {
  const { env = {}, clean_env, expand_variables } = form.values;
  const around = AROUND.filter((field) => !isEmpty(form.values[field])).map((field) => fieldName(field).toLowerCase());
  const set = [...around, ...containmentOf(form.values)];
  return (
    <FormFold title={t("aroundCommand")} meaning={set.join(", ") || t("none")} open={set.length > 0}>
      <div className="fields flowing">
        <TextInput placeholder="/bin/sh" {...form.text("shell")} />
        <TextInput {...form.text("cwd")} />
        <TextInput {...form.text("user")} />
      </div>
      <PairsField
        plain
        {...form.field("env")}
        value={env}
        onChange={(pairs) => form.set({ env: pairs as typeof env })}
      />
      <Lines form={form} name="env_file" example="/etc/report.env" />
      <Checkbox
        label={fieldName("clean_env")}
        checked={clean_env === true}
        onChange={(event) => form.set({ clean_env: event.currentTarget.checked || undefined })}
      />
      {expand_variables !== undefined && (
        <Checkbox
          label={fieldName("expand_variables")}
          checked={expand_variables}
          onChange={(event) => form.set({ expand_variables: event.currentTarget.checked })}
        />
      )}
      <Textarea autosize minRows={2} classNames={{ input: "mono" }} {...form.text("stdin")} />
      <div className="fields">
        <ExitCodes form={form} name="success_exit_codes" />
        <ExitCodes form={form} name="skip_exit_codes" />
      </div>
      <Containment form={form} />
    </FormFold>
  );
}

function ParamsFold({ form }: PartProps): ReactNode {
  const { source, params, inputs, approval } = form.values;
  const script_id = source === "script" ? form.values.script_id : "";
  const schema = useScript(script_id)?.params;
  const set = [
    isEmpty(params) ? [] : inWords(params),
    Object.keys(inputs),
    approval ? fieldName("approval") : [],
  ].flat();
  return (
    <FormFold
      title={t("paramsAndApproval")}
      meaning={set.join(", ") || t("none")}
      open={set.length > 0 || !isEmpty(schema)}
    >
      <ParamsField
        script_id={script_id}
        value={params}
        onChange={(changed) => form.set({ params: changed })}
        errorAt={form.errorAt}
      />
      <Runbook form={form} />
    </FormFold>
  );
}

export function What({ form, editing }: PartProps & { editing?: boolean }): ReactNode {
  const { source, comment, tags, key } = form.values;
  const notes = [comment, ...tags, key].filter(Boolean).join(", ");
  const trusted = useCan(form.values.team ? form.values : undefined)("scripts");
  return (
    <section className="stack">
      <h2>{t("what")}</h2>
      <TextInput autoFocus={!editing} {...MUST} {...form.text("name")} />
      <TeamField permission="create" {...form.field("team")} />
      {!editing && (
        <Toggles
          single
          label={t("runs")}
          choices={sourceName.choices.filter(({ value }) => trusted || value === "script" || value === "external")}
          value={[source]}
          onChange={([chosen]) => form.set({ source: chosen })}
        />
      )}
      <Source form={form} editing={editing} />
      {(source === "command" || source === "url") && trusted && (
        <Confinement team={form.values.team} {...form.field("confined")} />
      )}
      <div>
        {source === "command" && trusted && <AroundCommand form={form} />}
        {source !== "external" && <ParamsFold form={form} />}
        <FormFold title={t("notes")} meaning={notes || t("none")} open={Boolean(comment)}>
          <Textarea autosize minRows={2} {...form.text("comment")} />
          <div className="fields">
            <MultiPicker
              free
              options={useResource<List<string>>("tags").data?.items}
              placeholder={t("enterHint")}
              {...form.field("tags")}
            />
            <TextInput
              description={t("keyHint")}
              placeholder={editing || !form.values.name ? undefined : keyFrom(form.values.name)}
              {...form.text("key")}
            />
          </div>
        </FormFold>
      </div>
    </section>
  );
}
