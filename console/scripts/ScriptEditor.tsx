import { Button, NativeSelect, Textarea, TextInput } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useRef } from "react";
import type { ScriptView } from "../../src/model/views/scripts.ts";
import { ApiError, get, pathOf, post, send } from "../api/client.ts";
import { refresh } from "../api/queries.ts";
import { FormFold } from "../form/FormFold.tsx";
import { METHODS } from "../form/What.tsx";
import { common } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { choices } from "../i18n/language.ts";
import { scriptTypeName } from "../i18n/terms.ts";
import type { EditorProps } from "../ui/CodeEditor.tsx";
import { CodeInput } from "../ui/CodeInput.tsx";
import { type Form, FormProblem, useForm } from "../ui/form.tsx";
import { Toggles } from "../ui/inputs.tsx";
import { toast } from "../ui/toasts.tsx";
import { type Json, same } from "../ui/Value.tsx";
import { definitionOf, draftOf, MAIN_FIELDS, type ScriptDraft, type StoredType } from "./definition.ts";
import { t } from "./words.ts";

const TYPES = choices(Object.keys(MAIN_FIELDS) as StoredType[], scriptTypeName);

const CODE: Record<string, Pick<EditorProps, "syntax" | "example">> = {
  command: { example: 'echo "Hello, $PARAM_NAME"' },
  source: { syntax: "typescript", example: 'export default async ({ params, log }) => {\n  log("Hello");\n};' },
  sql: { example: "delete from sessions where user_id = :user" },
  steps: { syntax: "yaml", example: "- run: reports/build\n- run: reports/send" },
};

function MainField({ form, name }: { form: Form<ScriptDraft>; name: string }): ReactNode {
  if (name in CODE) return <CodeInput {...CODE[name]} {...form.field(name)} value={form.values[name] ?? ""} />;
  if (name === "method") return <NativeSelect data={METHODS} maw={140} {...form.text(name)} />;
  return name === "text" ? <Textarea autosize minRows={3} {...form.text(name)} /> : <TextInput {...form.text(name)} />;
}

/** Without `script`, it makes a new one. */
export function ScriptEditor({ id, script }: { id: string; script?: ScriptView }): ReactNode {
  const navigate = useNavigate();
  // The version that the text on the screen is based on, whatever live updates bring.
  const base = useRef(script);

  async function replace({ version, definition: before }: ScriptView, definition: Json): Promise<void> {
    const path = pathOf("scripts", id);
    try {
      base.current = await send<ScriptView>("PUT", path, { ...definition, version });
    } catch (error) {
      if (!(error instanceof ApiError) || error.code !== "stale_version") throw error;
      base.current = await get<ScriptView>(path);
      const after = base.current.definition;
      const changed = Object.keys({ ...before, ...after }).filter((name) => !same(before?.[name], after?.[name]));
      throw new Error(t("stale", { fields: changed.map(fieldName.or).join(", ") }));
    }
  }

  const form = useForm(draftOf(id, script?.definition ?? {}), async (draft) => {
    if (base.current) await replace(base.current, definitionOf(draft));
    else {
      const created = await post<ScriptView>("scripts", { ...definitionOf(draft), id: draft.id });
      await refresh();
      await navigate({ to: "/scripts", search: { id: created.id } });
    }
    toast(t("saved"));
  });
  const { type, rest } = form.values;
  return (
    <form className="stack script-editor" onSubmit={form.submit}>
      {!script && (
        <>
          <TextInput autoFocus description={t("idHint")} {...form.text("id")} label={t("id")} />
          <Toggles
            single
            label={fieldName("type")}
            choices={TYPES}
            value={[type]}
            onChange={([chosen]) => form.set({ type: chosen })}
          />
        </>
      )}
      <div className="fields">
        <TextInput {...form.text("title")} />
        <TextInput {...form.text("description")} />
      </div>
      {MAIN_FIELDS[type].map((name) => (
        <MainField key={name} form={form} name={name} />
      ))}
      <FormFold title={t("rest")} open={Boolean(rest)}>
        <CodeInput
          syntax="yaml"
          example={"timeout_seconds: 600\nretry_limit: 3"}
          {...form.field("rest")}
          label={t("restLabel")}
        />
      </FormFold>
      <FormProblem form={form} />
      <div className="row">
        <Button type="submit" loading={form.pending}>
          {common(script ? "save" : "create")}
        </Button>
      </div>
    </form>
  );
}
