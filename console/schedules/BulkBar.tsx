import { Button, CloseButton } from "@mantine/core";
import { Pause, Play, Power, PowerOff } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { BulkView } from "../../src/model/bulk.ts";
import { ask, post, type Query } from "../api/client.ts";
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

type Verb = "pause" | "resume" | "enable" | "disable";
const ICONS = { pause: Pause, resume: Play, enable: Power, disable: PowerOff };

export function BulkBar({ query, selection, count, onDone }: BulkProps): ReactNode {
  const [progress, setProgress] = useState({ done: 0, total: 0 });
  // The work goes in batches, so that closing the bar can stop it.
  const open = useRef(true);
  useEffect(() => {
    open.current = true;
    return () => {
      open.current = false;
    };
  }, []);

  const work = useAction(async ([verb, details]: [Verb, object?]) => {
    let [done, changed, refused] = [0, 0, 0];
    const outcome = (): string =>
      [
        t(`${verb}d`, { count: changed, n: number(changed) }),
        done > changed + refused && t("untouched", { n: number(done - changed - refused) }),
        refused > 0 && t("refused", { n: number(refused) }),
      ]
        .filter(Boolean)
        .join(" ");
    setProgress({ done, total: count });
    try {
      for await (const ids of selectedIds(selection, query)) {
        if (!open.current) return toast(`${t("stoppedEarly")} ${outcome()}`, "warn");
        const answer = await post<BulkView>(`schedules/${verb}`, { ...details, ids });
        [done, changed, refused] = [done + ids.length, changed + answer.count, refused + answer.refused];
        setProgress({ done, total: Math.max(count, done) });
      }
    } catch (error) {
      throw new Error(`${(error as Error).message} ${outcome()}`);
    }
    toast(outcome(), changed > 0 && refused === 0 ? "good" : "warn");
    onDone();
  });

  // A bad date is refused while its dialog is still open. What is switched off has no ticks to pause.
  async function pause(request: object): Promise<void> {
    await ask("schedules/pause", { ...request, ids: [], dry_run: true });
    work.mutate(["pause", { ...request, state: "active" }]);
  }
  const start = (verb: Verb): void =>
    verb === "pause" ? openDialog(<PauseDialog pause={pause} />) : work.mutate([verb]);

  return (
    <div className="bulk">
      <span aria-live="polite">
        {work.isPending
          ? t("progress", { done: number(progress.done), n: number(progress.total) })
          : t("selected", { n: number(count) })}
      </span>
      {Object.entries(ICONS).map(([verb, Icon]) => (
        <Button
          key={verb}
          variant="default"
          leftSection={<Icon />}
          disabled={work.isPending}
          onClick={() => start(verb as Verb)}
        >
          {t(verb as Verb)}
        </Button>
      ))}
      <CloseButton aria-label={common("cancel")} onClick={onDone} />
    </div>
  );
}
