import { TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { BackfillView } from "../../src/model/views/schedules.ts";
import { post } from "../api/client.ts";
import { ASK_ONCE } from "../api/queries.ts";
import { fieldName } from "../i18n/fields.ts";
import { DAY, fromLocalInput, toLocalInput } from "../i18n/format.ts";
import { t as list } from "../schedules/words.ts";
import { FormDialog, useDialogForm } from "../ui/dialogs.tsx";
import { complaintAbout } from "../ui/form.tsx";
import { t } from "./words.ts";

export function BackfillDialog({ id }: { id: number }): ReactNode {
  const backfill = ({ from, to }: { from: string; to: string }, dry_run = false): Promise<BackfillView> =>
    post(`schedules/${id}/backfill`, { from: fromLocalInput(from), to: fromLocalInput(to), dry_run });
  const form = useDialogForm({ from: toLocalInput(Date.now() - DAY), to: toLocalInput(Date.now()) }, backfill);
  const trial = useQuery({
    queryKey: ["backfill", id, form.values],
    queryFn: () => backfill(form.values, true),
    ...ASK_ONCE,
  });
  const count = trial.data?.ticks.length;
  return (
    <FormDialog title={t("backfillTitle")} action={list("run")} form={form} disabled={!count}>
      <div className="fields">
        {(["from", "to"] as const).map((end) => (
          <TextInput
            key={end}
            type="datetime-local"
            {...form.text(end)}
            label={fieldName(`backfill_${end}`)}
            error={form.errorAt(end) ?? complaintAbout(trial.error, end)}
          />
        ))}
      </div>
      <p aria-live="polite">
        <strong>{count !== undefined && t("backfillCount", { count })}</strong> {t("backfillHint")}
      </p>
    </FormDialog>
  );
}
