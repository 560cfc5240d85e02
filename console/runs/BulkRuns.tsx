import { Button } from "@mantine/core";
import type { ReactNode } from "react";
import type { BulkRetryView, BulkView } from "../../src/model/bulk.ts";
import { post, type Query } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { number } from "../i18n/format.ts";
import { openDialog } from "../ui/dialog-host.tsx";
import { Confirm } from "../ui/dialogs.tsx";
import { toast } from "../ui/toasts.tsx";
import { t } from "./words.ts";

interface BulkRunsProps {
  verb: "cancel" | "retry";
  filters: Query;
  label?: string;
}

/** Cancels or retries every run that the filters match, once the person has seen how many that is. */
export function BulkRuns({ verb, filters, label = t(`${verb}All`) }: BulkRunsProps): ReactNode {
  const path = `runs/${verb}`;
  const act = async (): Promise<void> =>
    toast(t(`${verb}Done`, { n: number((await post<BulkView>(path, filters)).count) }));
  const offer = useAction(async () => {
    const { count, already_done } = await post<BulkView & Partial<BulkRetryView>>(path, { ...filters, dry_run: true });
    const done = already_done ? t("alreadyDone", { n: number(already_done) }) : "";
    if (count === 0) return toast(done || t("nothingToDo"), "warn");
    const consequence = `${t(`${verb}Hint`, { n: number(count) })} ${done}`.trim();
    openDialog(
      <Confirm
        title={label}
        action={t(`${verb}Them`)}
        consequence={consequence}
        danger={verb === "cancel"}
        act={act}
      />,
    );
  });
  return (
    useCan()("run") && (
      <Button variant="default" loading={offer.isPending} onClick={() => offer.mutate()}>
        {label}…
      </Button>
    )
  );
}
