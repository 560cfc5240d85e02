import type { Feature } from "../feature.ts";
import { at, during, type Era, groupBy, type Life, type Outcome, type Run } from "../judge/outcome.ts";
import type { Step } from "../step.ts";

const mayLead = ({ state, run_on }) => state !== "deleted" && run_on === "one";
const isFollower = ({ after, state }) => after.length > 0 && state !== "deleted";

/** Adds followers to a schedule, a generation at a time. Each follows one of the last, and at times any other too. */
async function grow(step: Step): Promise<void> {
  const first = step.schedule(mayLead);
  const keys = first ? [first.key] : [];
  let parents = [...keys];
  for (const [depth, width] of step.random.of([3], [1, 2], [1, 3], [2, 2], [1, 2, 2]).entries()) {
    const [parent, before] = [step.random.among(parents), [...keys]];
    parents = [];
    for (let count = parent ? width : 0; count > 0; count--) {
      const part = step.part(`${depth}.${count}`);
      const { random } = part;
      const after = [...new Set([parent, random.of(parent, parent, random.among(before))])];
      const made = await part.create({ after, when: random.of("succeeded", "succeeded", "ended", "ended", "failed") });
      if (made) for (const list of [keys, parents]) list.push(made.key);
    }
  }
}

const MET = {
  succeeded: (statuses: string[]) => statuses.every((status) => status === "success"),
  failed: (statuses: string[]) => statuses.some((status) => status === "error" || status === "timeout"),
  ended: () => true,
};

/** A follower's run must have been given the ended runs of its own flow, which meet its `when`. */
function judgeStart(outcome: Outcome, run: Run, life: Life): void {
  const [first] = run.executions;
  if (!first || outcome.retried(run) || outcome.forgotten(run.due, first.began)) return;
  const eras = during(life, run.due, first.began);
  const given = Object.entries(first.upstream).map(([key, { run_id }]) => ({
    key,
    above: outcome.by_uuid.get(run_id),
  }));
  if (given.some(({ above }) => !above || outcome.retried(above) || above.life.view.external)) return;
  for (const { key, above } of given)
    if (above.schedule_key !== key || above.due !== run.due || above.ended > first.began + 1000)
      outcome.object("flows", run, `it was given run ${above.id} of ${above.schedule_key} as the end of ${key}.`);
  const statuses = Object.values(first.upstream).map(({ status }) => status);
  const steady = eras.every(({ is }) => is.after.length > 0 && String(is.after) === String(eras[0].is.after));
  if (steady && !eras.some(({ is }) => MET[is.when](statuses) && is.after.length === statuses.length))
    outcome.object("flows", run, `it started after ${statuses.join(" and ") || "nothing"}, which is not its \`when\`.`);
}

/** A follower that was not touched has a run in the flow of each tick of its first schedule. */
function judgeGaps(outcome: Outcome, life: Life, flows: Map<number, Run[]>): void {
  const { after } = life.view;
  const line = (each: Life): Life[] => [each, ...each.view.after.flatMap((key) => line(outcome.lives.get(key)))];
  const all = line(life);
  const since = Math.max(...all.map(({ eras }) => eras.at(-1).from));
  const first = all.find(({ view }) => view.after.length === 0);
  for (const run of after.length > 0 && life.view.state !== "deleted" ? first.runs : []) {
    const due = run.trigger === "schedule" && run.status === "success" && run.created > since;
    if (due && run.ended < outcome.world.calm_at && !flows.has(run.id) && !outcome.forgotten(run.created, run.ended))
      outcome.object("flows", { key: life.key, due: run.due }, `it has no run in the flow of run ${run.id}.`);
  }
}

/** At no time does a schedule wait for itself, or for one that is gone. */
function isSound(outcome: Outcome): boolean {
  const isLinked = ({ is, deleted }: Era) => !deleted && is.after.length + is.needs.length > 0;
  const linked = [...outcome.lives.values()].filter(({ eras }) => eras.some(isLinked));
  return [...new Set(outcome.changes.map((change) => at(change.at)))].every((time) => {
    const eraOf = (key: string) => outcome.lives.get(key)?.eras.findLast(({ from }) => from <= time);
    const check = (path: string[]): boolean => {
      const { is } = eraOf(path.at(-1));
      return [...is.after, ...is.needs].every((key) => {
        const wrong = eraOf(key)?.deleted !== false ? "which is gone" : path.includes(key) && "and so for itself";
        if (wrong) outcome.object("sound graph", is, `from ${outcome.world.time(time)} it waits for ${key}, ${wrong}.`);
        return !wrong && check([...path, key]);
      });
    };
    return linked.every(({ key }) => eraOf(key)?.deleted !== false || check([key]));
  });
}

/** Each member of a flow is shown with a run of its own. The flows to look at are those in which a member was edited. */
async function judgeViews(outcome: Outcome): Promise<void> {
  const edited = outcome.runs.filter(
    (run) => run.trigger === "after" && during(run.life, run.due, run.created).length > 1,
  );
  for (const id of [...new Set(edited.map((run) => run.flow_id))].slice(0, 10))
    for (const { key, run } of (await outcome.ask("runs.flow", id)).members) {
      const owner = run && outcome.by_id.get(run.id).schedule_key;
      if (run && owner !== key) outcome.object("flows", { key }, `the flow ${id} shows it with a run of ${owner}.`);
    }
}

export default {
  name: "flows",
  share: 0.5,
  setUp: grow,
  fields(step) {
    const first = step.random.chance(0.5) && step.schedule(mayLead);
    return first ? { after: [first.key] } : undefined;
  },
  most: { detach: 4, grow: 1, cancel: 1, look: 1 },
  moves: {
    grow,
    async cancel(step) {
      const run = await step.run({ status: "running" });
      if (run?.flow_id) await step.ask("runs.cancelMany", { flow: run.id });
    },
    async look(step) {
      await step.about("schedules.graph");
      const run = await step.run();
      if (run) await step.ask("runs.flow", run.id);
    },
  },
  edits: {
    /** A follower gets a timing of its own. */
    detach: (step) =>
      step.update(step.editable(isFollower), (form) => ({ ...form.timing(), ...form.fields(0.4), after: [] })),
    async relink(step) {
      const follower = step.editable(isFollower);
      const other = step.schedule(({ key }) => key !== follower?.key);
      if (follower && other) await step.ask("schedules.update", follower.key, { after: [other.key] });
    },
  },
  async judge(outcome) {
    if (!isSound(outcome)) return;
    await judgeViews(outcome);
    for (const life of outcome.lives.values()) {
      const flows = groupBy(
        life.runs.filter(({ trigger }) => trigger === "after"),
        (run) => run.flow_id,
      );
      for (const [run, second] of flows.values()) {
        if (second && !second.each) outcome.object("flows", second, `it has two runs in the flow ${run.flow_id}.`);
        judgeStart(outcome, run, life);
      }
      judgeGaps(outcome, life, flows);
    }
  },
} satisfies Feature;
