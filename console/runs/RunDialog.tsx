import { Checkbox } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { RunView } from "../../src/model/views/runs.ts";
import { TeamField } from "../access/team-parts.tsx";
import { ApiError } from "../api/client.ts";
import type { Json } from "../api/json.ts";
import { ParamsField } from "../form/ParamsField.tsx";
import { fieldName } from "../i18n/fields.ts";
import { FormDialog, useDialogForm } from "../ui/dialogs.tsx";
import { t } from "./words.ts";

interface RunDialogProps {
  title: string;
  script_id: string;
  params: Json;
  /** For a job of a shared script, which belongs to the team that it names. */
  askTeam?: boolean;
  start: (request: { params: Json; team?: string }) => Promise<RunView>;
}

/** Asks for params, starts a run and goes to it. */
export function RunDialog({ title, script_id, params, askTeam, start }: RunDialogProps): ReactNode {
  const navigate = useNavigate();
  const form = useDialogForm(
    { params, team: undefined as string | undefined, force: undefined as true | undefined },
    async (request) => navigate({ to: `/runs/${(await start(request)).id}` }),
  );
  return (
    <FormDialog title={title} action={t("start")} form={form}>
      {askTeam && (
        <TeamField
          permission="create"
          {...form.field("team")}
          onChange={(team) => form.set({ team: team ?? undefined })}
        />
      )}
      <ParamsField
        script_id={script_id}
        value={form.values.params}
        onChange={(params) => form.set({ params })}
        errorAt={form.errorAt}
      />
      {(form.values.force || (form.error instanceof ApiError && form.error.code === "frozen")) && (
        <Checkbox
          label={fieldName("force")}
          checked={form.values.force === true}
          onChange={(event) => form.set({ force: event.currentTarget.checked || undefined })}
        />
      )}
    </FormDialog>
  );
}
