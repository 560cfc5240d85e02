/** Ways to take a fix or a safeguard out of the product: a file of src/, what it says, and what it says instead. */
export const BREAKS: Record<string, [string, string | RegExp, string][]> = {
  fence: [["store/ticks/cursors.ts", "other.next_at === read.next_at && other.settled_at === read.settled_at", "true"]],
  calendar: [["model/ticks/cursor.ts", /moved = followMoves\(.*;/, ""]],
  pairing: [
    [
      "engine/flows/followers.ts",
      "runs.get(idOf(turn.member))?.id",
      "stored[[...starting, ...skipped].findIndex(({ schedule, run }) => schedule.id === turn.member.schedule_id && flowOf(run) === turn.member.flow_id)]?.id",
    ],
  ],
  freeze: [["engine/runs/claim-transaction.ts", "if (!current) throw", "if (false) throw"]],
  cycle: [["service/files/plan.ts", /return graphHolds\(.*;/, "return true;"]],
  rewind: [
    ["worker/worker.ts", "this.reconciler.compare()", "() => []"],
    ["worker/worker.ts", "this.reconciler.startable(assignments)", "assignments"],
  ],
  needs: [["engine/flows/needs.ts", "tickInEras(eras, at) ?? present", "present"]],
  heartbeat: [["worker/agent/claims.ts", "this.due ||= !taker.open;", ""]],
};
