import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import { fits, type Lease, placementOf } from "../../model/cluster/instance.ts";
import { latestAttempt } from "../../model/runs/run.ts";
import { isTicking, type Schedule } from "../../model/schedules/schedule.ts";
import { runOf } from "../../model/ticks/plan.ts";
import { getMeta, setMeta } from "../../store/cluster/meta.ts";
import type { Tx } from "../../store/db.ts";
import { getRuns } from "../../store/runs/history.ts";
import { scheduleIdsWhere } from "../../store/schedules/schedules.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { admit } from "../runs/admission.ts";
import { lockSchedules } from "../schedules/revise.ts";

/** Gives this process its run of each `on_start` schedule that it is eligible for. */
export async function runOnStart(cluster: Cluster, lease: Lease): Promise<void> {
  const ids = await scheduleIdsWhere(cluster.store, "kind", ["on_start"]);
  if (ids.length === 0) return;
  await cluster.store.transaction(async (tx) => {
    for (const { schedule } of await lockSchedules(tx, ids)) {
      const { definition } = schedule;
      if (!isTicking(schedule) || !fits(definition, lease) || cluster.catalog.missing(definition.script_id)) continue;
      const boot = definition.preset.once_per_boot ? bootId() : null;
      if (boot && (await ranThisBoot(tx, schedule, boot))) continue;

      const run = runOf(schedule, { trigger: "start", due_at: tx.now }, tx.now);
      run.placement = placementOf({ instance: lease.token, labels: [] });
      const [stored] = await admit(cluster, tx, [{ run, schedule }]);
      if (boot) await setMeta(tx, markOf(schedule), `${boot} ${stored?.id}`);
    }
  });
}

const markOf = (schedule: Schedule): string => `boot ${schedule.id} ${hostname()}`;

/** A run that a restart of the server cut short, or kept from starting, doesn't count. */
async function ranThisBoot(tx: Tx, schedule: Schedule, boot: string): Promise<boolean> {
  const [marked, run_id] = (await getMeta(tx, markOf(schedule)))?.split(" ") ?? [];
  if (marked !== boot) return false;
  const run = (await getRuns(tx, [Number(run_id)])).get(Number(run_id));
  if (!run) return true;
  return !(latestAttempt(run)?.failure_class === "lost" || (run.status === "cancelled" && run.attempt === 0));
}

const bootId = (): string =>
  (process.platform === "darwin"
    ? execFileSync("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"], { encoding: "utf8" })
    : readFileSync("/proc/sys/kernel/random/boot_id", "utf8")
  ).trim();
