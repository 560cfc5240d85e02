import { flowOf } from "../../model/flows/follow.ts";
import type { Run } from "../../model/runs/run.ts";
import type { ScheduleEvent } from "../../model/schedules/event.ts";
import type { Tx } from "../../store/db.ts";
import { endedStandings, getMembers, memberId } from "../../store/flows/members.ts";

/** A service has taken a success back. That undoes nothing, so each follower that relied on it is told. */
export async function reversalEvents(tx: Tx, run: Run, key: string | null): Promise<ScheduleEvent[]> {
  if (!run.detail.leads) return [];
  const flow_id = Number(flowOf(run));
  const [own] = (await getMembers(tx, [memberId(flow_id, run.schedule_id)])).values();
  const ids = (own?.place.followers ?? []).map((id) => memberId(flow_id, id));
  const followers = [...(await getMembers(tx, ids)).values()].filter((member) => member.run_id !== null);
  const ended = await endedStandings(
    tx,
    followers.map((member) => Number(member.run_id)),
  );
  return followers
    .filter(({ run_id }) => ended.get(run_id)?.status !== "skipped")
    .map(({ schedule_id, run_id }) => {
      return {
        schedule_id,
        type: "upstream_reversed",
        at: tx.now,
        reason: null,
        run_id,
        due_at: run.due_at,
        subject: key,
      };
    });
}
