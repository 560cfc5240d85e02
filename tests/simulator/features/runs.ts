import type { Feature } from "../feature.ts";
import { isPlain, judgeExecutions } from "../judge/executions.ts";

const onRun =
  (operation: string, status: string[], ...input: unknown[]) =>
  async (step) => {
    const run = await step.run({ status });
    if (run) await step.ask(operation, run.id, ...input);
  };

export default {
  name: "runs",
  share: 0.6,
  moves: {
    run: (step) =>
      step.about("schedules.run", step.random.of({}, {}, { force: true }, { trial: true }, { alone: true })),
    cancel: onRun("runs.cancel", ["running", "queued", "retrying"]),
    retry: onRun("runs.retry", ["error", "cancelled", "skipped", "timeout", "success"], { force: true }),
    dismiss: onRun("runs.dismiss", ["error", "timeout"]),
    async withdraw(step) {
      const run = await step.about("schedules.run");
      if (run) await step.ask("runs.withdraw", run.id);
    },
  },
  async judge(outcome) {
    judgeExecutions(outcome);
    // A database that went back gives ids out again, so the logs to read are those of the runs that came next.
    const since = outcome.world.troubles.find(({ kind }) => kind === "rewind")?.from ?? outcome.world.calm_at;
    const logged = outcome.runs.filter((run) => isPlain(run) && run.created > since && run.ended < outcome.end);
    for (const run of logged.slice(0, since < outcome.world.calm_at ? 20 : 3)) {
      const [said, number] = /^execution (\d+)/.exec((await outcome.ask("runs.log", run.id)).join("")) ?? [];
      if (said && outcome.world.jobs.ledger[number].run_id !== run.uuid)
        outcome.object("true history", run, "it has the log of another run.");
    }
    const erased = new Set(
      outcome.world.asked.flatMap(({ operation, input }) => (operation === "erase" && input[0].partition) || []),
    );
    for (const { operation, answer, sent, answered } of outcome.world.asked)
      for (const run of /^(enqueue|schedules.run)$/.test(operation) && answer ? [answer].flat() : [])
        if (!outcome.by_uuid.has(run.uuid) && !outcome.forgotten(sent, answered) && !erased.has(run.partition))
          outcome.object("acknowledged", null, `The run ${run.id}, which ${operation} gave, is gone.`);
  },
} satisfies Feature;
