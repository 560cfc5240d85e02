import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { RunView } from "../../src/model/views/runs.ts";
import type { Json } from "../api/json.ts";
import { ParamsField } from "../form/ParamsField.tsx";
import { FormDialog, useDialogForm } from "../ui/dialogs.tsx";
import { t } from "./words.ts";

interface RunDialogProps {
  title: string;
  script_id: string;
  params: Json;
  start: (request: { params: Json }) => Promise<RunView>;
}

/** Asks for params, starts a run and goes to it. */
export function RunDialog({ title, script_id, params, start }: RunDialogProps): ReactNode {
  const navigate = useNavigate();
  const form = useDialogForm({ params }, async (request) => navigate({ to: `/runs/${(await start(request)).id}` }));
  return (
    <FormDialog title={title} action={t("start")} form={form}>
      <ParamsField
        script_id={script_id}
        value={form.values.params}
        onChange={(params) => form.set({ params })}
        errorAt={form.errorAt}
      />
    </FormDialog>
  );
}
