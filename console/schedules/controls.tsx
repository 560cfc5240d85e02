import { Button, Switch } from "@mantine/core";
import { ArchiveRestore, type LucideIcon, Play, Square, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Permission } from "../../src/model/access/access.ts";
import type { RunSummary } from "../../src/model/views/runs.ts";
import type { ScheduleView } from "../../src/model/views/schedules.ts";
import { post, send } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { toast } from "../ui/toasts.tsx";
import { isRequested } from "./Badges.tsx";
import { t } from "./words.ts";

export function ActiveSwitch({ schedule }: { schedule: ScheduleView }): ReactNode {
  const { id, name, is_active, owner, state } = schedule;
  const toggle = useAction((on: boolean) => send("PATCH", `schedules/${id}`, { is_active: on }));
  if (!useCan(schedule.script_id)("toggle") || state === "deleted" || owner !== null) return null;
  return (
    <Switch
      aria-label={t("switch", { name })}
      checked={toggle.isPending ? toggle.variables : is_active}
      onChange={(event) => toggle.mutate(event.currentTarget.checked)}
    />
  );
}

export interface Move {
  label: string;
  icon: LucideIcon;
  needs: Permission;
  /** None while there is nothing to do but wait. */
  act?: () => Promise<unknown>;
}

/** How an unfinished run is got rid of. */
export function stopMove(run: RunSummary): Move {
  if (isRequested(run))
    return { label: t("withdraw"), icon: Undo2, needs: "run", act: () => post(`runs/${run.id}/withdraw`) };
  if (run.stop_requested) return { label: t("stopping"), icon: Square, needs: "run" };
  return { label: t("stop"), icon: Square, needs: "run", act: () => post(`runs/${run.id}/cancel`) };
}

export function MoveButton({ move, script_id }: { move: Move; script_id: string }): ReactNode {
  const { label, icon: Icon, needs, act } = move;
  const action = useAction(async () => act?.());
  if (!useCan(script_id)(needs)) return null;
  // Never disabled outright, which would drop the keyboard's focus.
  const waiting = action.isPending || !act;
  return (
    <Button
      variant="default"
      className="move"
      leftSection={<Icon />}
      aria-disabled={waiting}
      onClick={() => waiting || action.mutate()}
    >
      {label}
    </Button>
  );
}

function mainMove({ id, state, active_run }: ScheduleView): Move {
  if (state === "deleted") {
    const act = (): Promise<void> => post(`schedules/${id}/restore`).then(() => toast(t("restored")));
    return { label: t("restore"), icon: ArchiveRestore, needs: "restore", act };
  }
  // A run that only waits for its retry is in nobody's way.
  if (active_run && active_run.status !== "retrying") return stopMove(active_run);
  return { label: t("run"), icon: Play, needs: "run", act: () => post(`schedules/${id}/run`) };
}

/** Run, Withdraw, Stop or Restore, as the state demands. */
export function MainButton({ schedule }: { schedule: ScheduleView }): ReactNode {
  return <MoveButton move={mainMove(schedule)} script_id={schedule.script_id} />;
}
