import { Play, X } from "lucide-react";
import type { ReactNode } from "react";
import { post } from "../api/client.ts";
import { useCan } from "../api/session.ts";
import { startByHand } from "../calendars/force.tsx";
import { ActionButton } from "../ui/ActionButton.tsx";
import { t } from "./words.ts";

/** The two answers to a missed tick. */
export function MissedButtons({ schedule_id, external }: { schedule_id: number; external: boolean }): ReactNode {
  if (!useCan()("run")) return null;
  const path = `schedules/${schedule_id}/missed`;
  return (
    <div className="row missed-buttons">
      {!external && <ActionButton label={t("runMissed")} icon={Play} act={() => startByHand(`${path}/run`)} />}
      <ActionButton label={t("dismiss")} icon={X} act={() => post(`${path}/dismiss`)} />
    </div>
  );
}
