import type { Feature } from "../feature.ts";
import { isPlain } from "../judge/executions.ts";
import { at, type Outcome, type Run } from "../judge/outcome.ts";
import type { Step } from "../step.ts";

async function setUp(step: Step): Promise<void> {
  const first = step.schedule(({ run_on }) => run_on === "one");
  const left = first && (await step.part(1).create({ after: [first.key] }));
  const right = left && (await step.part(2).create({ after: [first.key] }));
  if (right) await step.part(3).create({ after: [left.key, right.key], when: step.random.of("succeeded", "ended") });
}

async function again(step: Step): Promise<void> {
  const first = step.schedule(({ key }) => [...step.world.schedules.values()].some(({ after }) => after.includes(key)));
  const run =
    first && (await step.run({ schedule_id: first.key, status: ["success", "error", "cancelled", "skipped"] }));
  if (run && (await step.ask("runs.downstream", run.id))) await step.ask("runs.retry", run.id, { downstream: true });
}

/** After the last retry in a flow, each follower ran once more or was skipped, and was given the final results. */
function judgeFollower(outcome: Outcome, run: Run, sent: number): void {
  const fresh = run.executions.filter(({ began }) => began >= sent);
  const last = fresh.at(-1);
  if (!last) {
    // The ledger has no entry for a function with steps.
    const again = !isPlain(run) && at(run.attempts.at(-1)?.started_at) >= sent;
    if (run.status === "success" && !run.retry_stopped && !again)
      outcome.object("downstream", run, "it kept its old success.");
    return;
  }
  if (
    new Set(fresh.filter((each) => each.outcome === "success").map((each) => each.attempt)).size > 1 &&
    !outcome.troubled(sent, run.ended)
  )
    outcome.object("downstream", run, "it succeeded twice after one retry.");
  const is_erased = outcome.world.asked.some(({ operation }) => operation === "erase");
  if (Object.keys(last.upstream).length === 0 && !is_erased)
    outcome.object("downstream", run, "it did not wait for the runs above it.");
  for (const [key, given] of Object.entries(last.upstream)) {
    const above = outcome.by_uuid.get(given.run_id);
    const result = above?.status === "success" ? above.result : given.result;
    if (above && (given.status !== above.status || given.result?.execution !== result?.execution))
      outcome.object("downstream", run, `it was not given the last result of ${key}.`);
  }
}

export default {
  name: "downstream",
  share: 0.2,
  setUp,
  most: { again: 4 },
  moves: { again },
  judge(outcome) {
    const retries = outcome.world.asked.filter(({ operation, refusal }) => /^runs\.retry/.test(operation) && !refusal);
    const flowOf = ({ input }) => outcome.by_id.get(input[0])?.flow_id;
    for (const asked of retries) {
      const isLater = (other) =>
        other !== asked && !(other.answered < asked.sent) && [undefined, flowOf(asked)].includes(flowOf(other));
      if (retries.some(isLater) || outcome.forgotten(asked.sent, outcome.end)) continue;
      for (const { run_id } of asked.answer?.downstream?.followers ?? [])
        if (outcome.by_id.has(run_id)) judgeFollower(outcome, outcome.by_id.get(run_id), asked.sent);
    }
  },
} satisfies Feature;
