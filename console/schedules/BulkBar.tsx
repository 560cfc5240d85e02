import { Button, CloseButton } from "@mantine/core";
import { Pause, Play } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { hasStatus, post, type Query } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { common } from "../i18n/common.ts";
import { number } from "../i18n/format.ts";
import { openDialog } from "../ui/dialog-host.tsx";
import { toast } from "../ui/toasts.tsx";
import { PauseDialog } from "./PauseDialog.tsx";
import { type Selection, selectedIds } from "./selection.ts";
import { t } from "./words.ts";

interface BulkProps {
  query: Query;
  selection: Selection;
  count: number;
  onDone: () => void;
}

export function BulkBar({ query, selection, count, onDone }: BulkProps): ReactNode {
  const [progress, setProgress] = useState<number | null>(null);
  // Closing the bar stops the work.
  const open = useRef(true);
  useEffect(() => {
    open.current = true;
    return () => {
      open.current = false;
    };
  }, []);

  async function apply(verb: "pause" | "resume", body?: object): Promise<void> {
    const refusals: Error[] = [];
    let done = 0;
    try {
      for await (const id of selectedIds(selection, query)) {
        if (!open.current) break;
        try {
          await post(`schedules/${id}/${verb}`, body);
          setProgress(++done);
        } catch (error) {
          // A refusal of one schedule spares the others; anything else would fail for them all.
          if (![403, 404, 409].some((status) => hasStatus(error, status))) throw error;
          refusals.push(error as Error);
        }
      }
    } finally {
      setProgress(null);
    }
    const outcome = t(`${verb}d`, { count: done, n: number(done) });
    const [refusal] = refusals;
    if (refusal) toast(`${outcome} ${t("refused", { n: number(refusals.length), why: refusal.message })}`, "warn");
    else toast(outcome);
    onDone();
  }

  const resume = useAction(() => apply("resume"));
  const busy = progress !== null;
  return (
    <div className="bulk">
      <span>{t(busy ? "progress" : "selected", { done: number(progress ?? 0), n: number(count) })}</span>
      <Button
        variant="default"
        leftSection={<Pause />}
        disabled={busy}
        onClick={() => openDialog(<PauseDialog pause={(body) => apply("pause", body)} />)}
      >
        {t("pause")}
      </Button>
      <Button variant="default" leftSection={<Play />} disabled={busy} onClick={() => resume.mutate()}>
        {t("resume")}
      </Button>
      <CloseButton aria-label={common("cancel")} onClick={onDone} />
    </div>
  );
}
