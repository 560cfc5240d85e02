import type { Lease, Offer } from "../../model/cluster/instance.ts";
import { fits, lendsScripts, schedulePlacement } from "../../model/cluster/placement.ts";
import { latestAttempt } from "../../model/runs/run.ts";
import { isTicking, type Schedule } from "../../model/schedules/schedule.ts";
import { runOf } from "../../model/ticks/plan.ts";
import { runsUnderLease } from "../../store/cluster/attempts.ts";
import { getMeta, setMeta } from "../../store/cluster/meta.ts";
import type { Tx } from "../../store/db.ts";
import { getRuns } from "../../store/runs/history.ts";
import { scheduleIdsWhere } from "../../store/schedules/schedules.ts";
import { type Boot, thisBoot } from "../../worker/boot.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { placedAt } from "../cluster/rescue.ts";
import { admit } from "../runs/admission.ts";
import { lockSchedules } from "../schedules/revision.ts";

/** Gives this process its run of each `on_start` schedule that it is eligible for. */
export async function runOnStart(cluster: Cluster, lease: Lease): Promise<void> {
  if ((await scheduleIdsWhere(cluster.store, "kind", ["on_start"])).length > 0)
    await cluster.store.transaction((tx) => addOnStartRuns(cluster, tx, lease));
}

export async function addOnStartRuns(
  cluster: Cluster,
  tx: Tx,
  lease: Lease,
  agent?: { offer: Offer; boot: Boot },
): Promise<void> {
  const ids = await scheduleIdsWhere(tx, "kind", ["on_start"]);
  if (ids.length === 0) return;
  const locked = await lockSchedules(tx, ids);
  // A run that was kept through the restart is this process's run.
  const kept = (await runsUnderLease(tx, lease.token)).filter((run) => run.trigger === "start");
  for (const { schedule } of locked) {
    if (kept.some((run) => run.schedule_id === schedule.id)) continue;
    const { definition } = schedule;
    if (
      !isTicking(schedule) ||
      !fits(definition, lease) ||
      !lendsScripts(agent?.offer.files ?? cluster.catalog.files, schedule.state) ||
      cluster.catalog.missing(definition.script_id, agent?.offer, schedulePlacement(schedule))
    )
      continue;
    const boot = definition.preset.once_per_boot ? (agent?.boot ?? thisBoot()) : null;
    if (boot && (await ranThisBoot(tx, schedule, boot))) continue;
    if (boot && (await wasCronsBoot(tx, schedule, boot))) {
      await setMeta(tx, markOf(schedule, boot), `${boot.id} 0`);
      continue;
    }

    const run = runOf(schedule, { trigger: "start", due_at: tx.now }, tx.now);
    run.placement = placedAt(lease.token);
    const [stored] = await admit(cluster, tx, [{ run, schedule }]);
    if (boot) await setMeta(tx, markOf(schedule, boot), `${boot.id} ${stored?.id}`);
  }
}

const markOf = (schedule: Schedule, { host }: Boot): string => `boot ${schedule.id} ${host}`;

/** A server that first reads a crontab this soon after cron has started was itself started by the boot. */
const BOOTING_MS = 5 * 60_000;

/** A line that is taken over from cron in the middle of a boot waits for the next one. No later boot is left out. */
const wasCronsBoot = async (tx: Tx, schedule: Schedule, boot: Boot): Promise<boolean> =>
  schedule.definition.preset.unless_cron_ran === true &&
  boot.cron_at !== undefined &&
  schedule.created_at > boot.cron_at + BOOTING_MS &&
  !(await getMeta(tx, markOf(schedule, boot)));

/** A run that a restart of the server cut short, or kept from starting, doesn't count. */
async function ranThisBoot(tx: Tx, schedule: Schedule, boot: Boot): Promise<boolean> {
  const [marked, run_id] = (await getMeta(tx, markOf(schedule, boot)))?.split(" ") ?? [];
  if (marked !== boot.id) return false;
  const run = (await getRuns(tx, [Number(run_id)])).get(Number(run_id));
  if (!run) return true;
  return !(latestAttempt(run)?.failure_class === "lost" || (run.status === "cancelled" && run.attempt === 0));
}
