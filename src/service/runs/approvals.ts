// Answers to runs that wait for approval.

import type { z } from "zod";
import { awaitsApproval, questionOf } from "../../engine/alerts/approvals.ts";
import { judgeAll } from "../../engine/gate/facts.ts";
import { saveRuns } from "../../engine/runs/save.ts";
import { type Text, text } from "../../language/text.ts";
import { authorize, SOMEWHERE } from "../../model/access/access.ts";
import { conflict, TickwellError } from "../../model/errors.ts";
import { hasExpired } from "../../model/gate/gate.ts";
import { answerRequest, type Reference } from "../../model/requests.ts";
import { skip } from "../../model/runs/lifecycle.ts";
import type { Run } from "../../model/runs/run.ts";
import { diff } from "../../model/schedules/change.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { validate } from "../../model/validate.ts";
import type { RunView } from "../../model/views/runs.ts";
import { answerWords } from "../../model/why/approval.ts";
import { sentences } from "../../model/why/reason.ts";
import { userNamed } from "../../store/access/accounts.ts";
import type { Tx } from "../../store/db.ts";
import { lockRuns, lockRunsOfSchedules } from "../../store/runs/live.ts";
import { audit } from "../../store/schedules/changes.ts";
import { roleIn } from "../access/members.ts";
import type { Context } from "../context.ts";
import { findRun, lockAny, runAt } from "../find.ts";
import { showRun } from "./view.ts";

type Answer = z.input<typeof answerRequest>;

const forbidden = (code: string, message: Text): TickwellError => new TickwellError("forbidden", code, message);

/** A follower was asked for by whoever started its flow. */
async function guardAnswerer({ actor }: Context, tx: Tx, run: Run): Promise<void> {
  // A program acts for many people, and only it can tell them apart.
  if (actor.kind === "program") return;
  const first = run.detail.flow && !run.detail.requested_by ? await findRun(tx, run.detail.flow.id) : undefined;
  const { requested_by, token_maker } = (first ?? run).detail;
  const user = actor.kind === "user" || actor.maker ? await userNamed(tx, actor.maker ?? actor.name) : undefined;
  // Two tokens are one person's only if a user made them. The admin token and programs make tokens for everyone.
  const twins = user !== undefined && actor.maker === token_maker && token_maker !== undefined;
  if (twins || actor.name === token_maker || (requested_by && [actor.name, actor.maker].includes(requested_by)))
    throw forbidden(
      "own_run",
      text(
        `You asked for run #${run.id}, so someone else must answer. You can still cancel it.`,
        `Запуск #${run.id} запросили вы, поэтому ответить должен кто-то другой. Отменить его вы можете.`,
      ),
    );
  const role = run.detail.approval?.asked?.role;
  if (role && user?.role !== role && !(user && run.team !== null && roleIn(user, run.team) === role))
    throw forbidden(
      "role_needed",
      text(`Only someone with the role "${role}" may answer.`, `Ответить может только человек с ролью «${role}».`),
    );
}

function notWaiting(run: Run, zone: string): TickwellError {
  const words = text(`Run #${run.id} is not waiting for approval.`, `Запуск #${run.id} не ждёт одобрения.`);
  return conflict("not_waiting", sentences(words, answerWords(run, zone)));
}

async function answer(context: Context, reference: Reference, input: Answer, approved: boolean): Promise<RunView> {
  const { cluster, actor } = context;
  authorize(actor, "approve", SOMEWHERE);
  const { note, version } = validate(answerRequest, input);
  const answered = await cluster.store.transaction(async (tx) => {
    const found = await runAt(tx, reference, actor, "approve");
    if (found.schedule_id === null) throw notWaiting(found, "UTC");
    // Edits and other answers take this lock too, so of two answers the second finds that the run waits no longer.
    const { schedule } = await lockAny(tx, found.schedule_id, actor, "approve");
    const locked = found.detail.each ? await lockRunsOfSchedules(tx, [schedule.id]) : await lockRuns(tx, [found.id]);
    const stored = locked.find(({ id }) => id === found.id);
    if (!stored || !awaitsApproval(stored) || hasExpired(stored, tx.now))
      throw notWaiting((await findRun(tx, found.id)) ?? found, schedule.definition.timezone);
    await guardAnswerer(context, tx, stored);

    const asked = locked.filter((run) => awaitsApproval(run) && questionOf(run) === questionOf(stored));
    // A script may have been edited since the gate last looked.
    const [fresh] = (await judgeAll(cluster, tx, [stored], tx.now)) as [Run];
    const current = stored.detail.approval?.version;
    if (approved && (fresh.detail.approval?.version !== current || (version ?? current) !== current))
      throw conflict(
        "changed",
        text(
          "What it would execute has changed since it was shown. Look at it again.",
          "То, что он выполнит, изменилось после показа. Посмотрите ещё раз.",
        ),
      );

    const given = { by: actor.name, at: tx.now, approved, note: note || undefined };
    const noted = asked.map((run): Run => {
      const { approval = { version: 0 } } = run.detail;
      return { ...run, detail: { ...run.detail, approval: { ...approval, answer: given } } };
    });
    const changed = approved
      ? await judgeAll(cluster, tx, noted, tx.now)
      : noted.map((run) => skip(run, "rejected", tx.now));
    await saveRuns(cluster, tx, { changed });
    const [action, fields] = [approved ? "approve" : "reject", diff({}, { note: given.note })] as const;
    await audit(tx, [
      { entity: "schedule", entity_id: String(schedule.id), actor: actor.name, action, fields, run_id: found.id },
    ]);
    return changed.find(({ id }) => id === found.id) as Run;
  });
  return showRun(context, answered);
}

export const approveRun = (context: Context, reference: Reference, input: Answer = {}): Promise<RunView> =>
  answer(context, reference, input, true);

export const rejectRun = (context: Context, reference: Reference, input: Answer = {}): Promise<RunView> =>
  answer(context, reference, input, false);

/** A person's retry otherwise meets the gate only when it is about to start. This has it ask for approval at once. */
export async function askAtOnce({ cluster }: Context, tx: Tx, run: Run, schedule: Schedule | undefined): Promise<Run> {
  return schedule?.definition.approval ? ((await judgeAll(cluster, tx, [run], tx.now))[0] as Run) : run;
}
