import { NativeSelect, TagsInput } from "@mantine/core";
import type { ReactNode } from "react";
import type { AlertRuleView } from "../../src/model/views/alerts.ts";
import { post, send } from "../api/client.ts";
import { FormFold } from "../form/FormFold.tsx";
import { ParamsText } from "../form/ParamsField.tsx";
import { common } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { LANGUAGES, language } from "../i18n/language.ts";
import { ScriptPicker } from "../scripts/ScriptPicker.tsx";
import { FormDialog, useDialogForm } from "../ui/dialogs.tsx";
import { CountInput, Toggles } from "../ui/inputs.tsx";
import { isEmpty, type Json } from "../ui/Value.tsx";
import { alertName, t } from "./words.ts";

type Draft = Pick<AlertRuleView, "on" | "run" | "tags" | "language"> & {
  params: Json | null;
  after_failures: number | null;
};

const BLANK: Draft = { on: alertName.keys, run: "", tags: [], language, params: {}, after_failures: 1 };

export function RuleDialog({ rule }: { rule?: AlertRuleView }): ReactNode {
  const form = useDialogForm<Draft>(rule ?? BLANK, ({ on, run, tags, language, params, after_failures }) => {
    const body = { on, run, tags, language, params, after_failures: after_failures ?? 1 };
    return rule ? send("PATCH", `alerts/${rule.id}`, body) : post("alerts", body);
  });
  const { params } = form.values;
  return (
    <FormDialog
      title={t(rule ? "editTitle" : "new")}
      action={common(rule ? "save" : "create")}
      form={form}
      disabled={params === null}
    >
      <Toggles choices={alertName.choices} {...form.field("on")} label={t("on")} />
      <ScriptPicker {...form.field("run")} label={t("run")} />
      <TagsInput {...form.field("tags")} label={t("tags")} />
      <div className="fields">
        <CountInput {...form.field("after_failures")} label={t("afterFailures")} />
        <NativeSelect
          data={Object.entries(LANGUAGES).map(([value, label]) => ({ value, label }))}
          {...form.text("language")}
        />
      </div>
      <FormFold title={fieldName("params")} open={!isEmpty(params)}>
        <ParamsText value={params} onChange={(changed) => form.set({ params: changed })} errorAt={form.errorAt} />
      </FormFold>
    </FormDialog>
  );
}
