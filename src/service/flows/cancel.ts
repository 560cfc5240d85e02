import { addEnded, followerRun } from "../../engine/flows/followers.ts";
import { membersOf } from "../../engine/flows/members.ts";
import { can } from "../../model/access/access.ts";
import { flowOf } from "../../model/flows/follow.ts";
import { indexBy, pluck } from "../../model/lists.ts";
import { cancel } from "../../model/runs/lifecycle.ts";
import type { Run } from "../../model/runs/run.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { insertMembers, lockFlows, membersOfFlow, updateMembers } from "../../store/flows/members.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import type { Context } from "../context.ts";

/**
 * The first half of cancelling a flow: nothing more starts in it, not even a follower with `when: ended`. Each follower
 * that has no run yet gets a cancelled one. Gives the number of those.
 */
export function closeFlow({ cluster, actor }: Context, run: Run, dry_run: boolean): Promise<number> {
  const flow_id = flowOf(run);
  return cluster.store.transaction(async (tx) => {
    if (flow_id === null) return 0;
    const [, stored] = await tx.lockThenRead(
      () => lockFlows(tx, [flow_id]),
      () => membersOfFlow(tx, flow_id),
    );
    const members = stored.length > 0 ? stored : await membersOf(tx, run);
    const schedules = await getSchedules(tx, pluck(members, "schedule_id"));
    const scheduleOf = (id: number): Schedule => schedules.get(id) as Schedule;
    const allowed = members.filter((member) => can(actor, "run", scheduleOf(member.schedule_id).definition));
    const coming = allowed.filter((member) => member.run_id === null);
    if (dry_run) return coming.length;

    if (stored.length === 0) await insertMembers(tx, members);
    const runs = coming.map((member) =>
      cancel(followerRun(member, scheduleOf(member.schedule_id), run, tx.now), actor.name, tx.now),
    );
    const added = indexBy(await addEnded(cluster, tx, runs), (each) => each.schedule_id);
    await updateMembers(
      tx,
      allowed.map((member) => ({
        ...member,
        run_id: member.run_id ?? Number(added.get(member.schedule_id)?.id),
        cancelled: true,
      })),
    );
    return coming.length;
  });
}
