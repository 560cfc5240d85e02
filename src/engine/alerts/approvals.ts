// Tells of runs that wait for approval. Each question is a spell, which ends when its run waits for it no longer.

import { type Text, text } from "../../language/text.ts";
import { EVERYTHING, type Scope } from "../../model/access/access.ts";
import type { SpellState } from "../../model/alerts/spells.ts";
import { readJson } from "../../model/json.ts";
import { indexBy, pluck } from "../../model/lists.ts";
import { hasEnded, type Run } from "../../model/runs/run.ts";
import { labelsOf } from "../../model/schedules/inputs.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { hideParams } from "../../model/secrets/params.ts";
import { answerWords, paramLines, questionWords } from "../../model/why/approval.ts";
import { skipNote } from "../../model/why/skips.ts";
import { byTeam } from "../../store/access/scope.ts";
import type { Spell } from "../../store/alerts/spells.ts";
import type { Db } from "../../store/db.ts";
import { getRuns } from "../../store/runs/history.ts";
import { runsHeldBy } from "../../store/runs/holds.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { secretNamesOfScript } from "../secrets/params.ts";
import { MOST_FINDINGS } from "./overdue-and-stuck.ts";
import type { Happening } from "./sending.ts";

const spell = "approval";

export const awaitsApproval = (run: Run): boolean => run.hold?.kind === "approval" && !hasEnded(run);

const subjectOf = ({ id, detail }: Run): string => `${id}.${detail.approval?.version}`;

/** The runs that one tick or request gives to each instance have one question, and one answer. */
export const questionOf = ({ id, schedule_id, due_at, created_at, detail }: Run): string =>
  detail.each ? [schedule_id, due_at, created_at, detail.requested_by, detail.approval?.asked?.digest].join() : `${id}`;

interface Question {
  run: Run;
  schedule: Schedule;
}

/** The first run of each question among these. */
async function questionsIn(db: Db, runs: Run[]): Promise<Question[]> {
  const newest_first = runs.toSorted((a, b) => b.id - a.id);
  const firsts = [...indexBy(newest_first, questionOf).values()].reverse();
  const schedules = await getSchedules(db, pluck(firsts, "schedule_id"));
  return firsts.map((run) => ({ run, schedule: schedules.get(Number(run.schedule_id)) as Schedule }));
}

const waitingIn = (db: Db, scope: Scope): Promise<Run[]> =>
  byTeam(db, scope, MOST_FINDINGS, (share) => runsHeldBy(db, share, "approval", MOST_FINDINGS));

export const openQuestions = async (db: Db, scope: Scope): Promise<Question[]> =>
  questionsIn(db, await waitingIn(db, scope));

/** The news that these runs wait, or with none given, all that do. */
export async function askings({ catalog }: Cluster, db: Db, runs?: Run[]): Promise<Happening[]> {
  return (await questionsIn(db, runs ?? (await waitingIn(db, EVERYTHING)))).map(({ run, schedule }) => {
    const { name, timezone, team } = schedule.definition;
    const run_params = hideParams(readJson(run.params ?? "{}"), secretNamesOfScript(catalog, run));
    const labels = labelsOf(run_params, schedule.definition, catalog.summary(run.script_id, team)?.params);
    const [{ en, ru }, lines] = [questionWords(run, timezone), paramLines(run_params, labels)];
    const details = text(`${en}\n${lines}`.trim(), `${ru}\n${lines}`.trim());
    const since = run.detail.approval?.asked?.at;
    return { spell, ended: false, subject: subjectOf(run), name, team, schedule, run, since, details, run_params };
  });
}

/** The ends of those open spells whose question no longer stands. */
export async function answers(db: Db, open: Spell<SpellState>[]): Promise<Happening[]> {
  if (open.length === 0) return [];
  const idOf = (subject: string): number => Number.parseInt(subject, 10);
  const runs = await getRuns(db, pluck(open, "subject").map(idOf));
  const schedules = await getSchedules(db, pluck([...runs.values()], "schedule_id"));
  return open.flatMap(({ subject, data: { team } }) => {
    const run = runs.get(idOf(subject));
    if (run && awaitsApproval(run) && subjectOf(run) === subject) return [];
    const schedule = schedules.get(run?.schedule_id ?? 0);
    const { name = `#${idOf(subject)}`, timezone = "UTC" } = schedule?.definition ?? {};
    const details: Text | undefined = (run && (answerWords(run, timezone) ?? skipNote(run))) ?? undefined;
    return { spell, ended: true, subject, name, team, schedule, run, details };
  });
}
