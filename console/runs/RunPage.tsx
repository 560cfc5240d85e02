import { Link, useParams } from "@tanstack/react-router";
import { Play, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import type { RunView } from "../../src/model/views/runs.ts";
import type { ScheduleView } from "../../src/model/views/schedules.ts";
import { pathOf } from "../api/client.ts";
import { useResource } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { startByHand } from "../calendars/force.tsx";
import { FlowTimeline } from "../flows/FlowTimeline.tsx";
import { RetryDownstream } from "../flows/RetryDownstream.tsx";
import { common, pageName } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { duration, size } from "../i18n/format.ts";
import { failureName } from "../i18n/terms.ts";
import { StopButton } from "../schedules/controls.tsx";
import { EXTERNAL } from "../scripts/label.ts";
import { ScriptLink } from "../scripts/ScriptLink.tsx";
import { lastCheck, RunEvent, useLookingAgain } from "../triggers/facts.tsx";
import { ActionButton } from "../ui/ActionButton.tsx";
import { openDialog } from "../ui/dialog-host.tsx";
import { Confirm } from "../ui/dialogs.tsx";
import { Facts, Page, Section } from "../ui/Page.tsx";
import { Said } from "../ui/Said.tsx";
import { Chip, Notice, Status, toneOf } from "../ui/Status.tsx";
import { Loaded } from "../ui/states.tsx";
import { Moment, Took } from "../ui/Time.tsx";
import { isEmpty, Value } from "../ui/Value.tsx";
import { Approval } from "./Approval.tsx";
import { Attempts, Steps } from "./Attempts.tsx";
import { EachRuns } from "./EachRuns.tsx";
import { Files } from "./Files.tsx";
import { Log } from "./Log.tsx";
import { askForInputs, openRunForm } from "./open-form.tsx";
import { RunProgress } from "./RunProgress.tsx";
import { ErrorText, startedBy } from "./RunTable.tsx";
import { t } from "./words.ts";

/** Why a retry of this run should be thought over first, if it should. */
function doubtAbout({ status, reason }: RunView): string | undefined {
  if (status === "success") return t("retrySucceeded");
  return status === "skipped" && reason === "upstream" ? t("retryOutOfOrder") : undefined;
}

/** A run of a schedule with inputs is run again, and retried, through that schedule's form. */
function ActionsOfSchedule({ run }: { run: RunView }): ReactNode {
  return <Actions run={run} schedule={useResource<ScheduleView>(`schedules/${run.schedule_id}`).data} />;
}

function Actions({ run, schedule }: { run: RunView; schedule?: ScheduleView }): ReactNode {
  const [path, request] = [`runs/${run.id}/retry`, run.status === "success" ? { again: true } : {}];
  const secrets = run.retry_asks_for.map((name) => {
    const schema = schedule?.form.find((field) => field.name === name)?.schema ?? {};
    return { name, schema, required: true, secret: true };
  });
  const title = t("retryTitle", { id: run.id });
  const start = (): Promise<void> =>
    secrets.length > 0
      ? openRunForm({ title, hint: t("secretsAgain"), fields: secrets, values: {}, path, request })
      : startByHand(path, request);
  const may = useCan(run)("run");
  const doubt = doubtAbout(run);
  const consequence = (
    <>
      <p>{doubt}</p>
      {run.message && (
        <p>
          <Said text={run.message} />
        </p>
      )}
    </>
  );
  const ask = async (): Promise<void> =>
    openDialog(<Confirm title={title} consequence={consequence} action={t("retryAnyway")} act={start} />);
  const retry = run.ended_at !== null && (doubt ? ask : start);
  return (
    <>
      <StopButton run={run} of={run} />
      {may && schedule && schedule.form.length > 0 && schedule.state !== "deleted" && (
        <ActionButton label={t("runAgain")} icon={Play} act={() => askForInputs(schedule, {}, run.params)} />
      )}
      {may && run.script_id !== EXTERNAL && <ActionButton label={t("retry")} icon={RotateCw} act={retry} />}
      {may && run.script_id !== EXTERNAL && run.flow_id !== null && <RetryDownstream run={run} />}
    </>
  );
}

const link = (to: string, name: string | null): ReactNode => (
  <Link to={to} className="link">
    {name}
  </Link>
);

function Details({ run }: { run: RunView }): ReactNode {
  const { schedule_id, blocked_by, replaced_by, parent_id } = run;
  useLookingAgain("runs", run.waiting_for === "condition");
  const moment = (at: string | null): ReactNode => at && <Moment at={at} zone={run.timezone} />;
  return (
    <div className="aside">
      <Section title={t("details")}>
        <Facts
          facts={[
            [common("schedule"), schedule_id !== null && link(`/schedules/${schedule_id}`, run.schedule_name)],
            [fieldName("script_id"), <ScriptLink key="script" script_id={run.script_id} />],
            [fieldName("team"), run.team],
            [t("startedBy"), startedBy(run)],
            [t("parent"), parent_id !== null && link(`/runs/${parent_id}`, common("run", { id: parent_id }))],
            [t("due"), moment(run.due_at)],
            [common("started"), moment(run.started_at)],
            [t("ended"), moment(run.ended_at)],
            [common("duration"), run.started_at && <Took run={run} />],
            [fieldName("cpu_ms"), run.usage?.cpu_ms && duration(run.usage.cpu_ms)],
            [fieldName("peak_memory_bytes"), run.usage?.peak_memory_bytes && size(run.usage.peak_memory_bytes)],
            lastCheck(run),
            [t(run.status === "queued" && run.attempt > 0 ? "goesOn" : "nextAttempt"), moment(run.next_attempt_at)],
            [fieldName("instance"), run.instance],
            [
              t("stoppedBy"),
              replaced_by ? link(`/runs/${replaced_by}`, common("run", { id: replaced_by })) : run.cancelled_by,
            ],
            [t("dismissedBy"), run.dismissed_by],
            [t("blockedBy"), blocked_by !== null && link(`/runs/${blocked_by}`, common("run", { id: blocked_by }))],
            [t("reported"), run.reported_status],
            [
              t("dedupe"),
              run.dedupe_key && (
                <Link key="key" to="/runs" className="link" search={{ dedupe_key: run.dedupe_key }}>
                  {run.dedupe_key}
                </Link>
              ),
            ],
            [t("meta"), run.meta && <Value key="meta" value={run.meta} />],
            [fieldName("priority"), run.priority?.toString()],
            [fieldName("partition"), run.partition],
            ["UUID", <Value key="uuid" value={run.uuid} />],
          ]}
        />
      </Section>
      {!isEmpty(run.params) && run.waiting_for !== "approval" && (
        <Section title={fieldName("params")}>
          <Value value={run.params} />
        </Section>
      )}
    </div>
  );
}

function Story({ run }: { run: RunView }): ReactNode {
  const error = run.attempts.at(-1)?.error;
  return (
    <div className="stack loose">
      {run.message && (
        <Notice tone={toneOf(run.status)}>
          <Said text={run.message} />
        </Notice>
      )}
      {!run.message && run.waiting_for === "slot" && <Notice tone="busy">{t("forSlot")}</Notice>}
      {error && run.failure_class && (
        <Notice tone="bad">
          <strong>{failureName(run.failure_class)}</strong>
          {error.includes("\n") ? <ErrorText error={error} /> : <p className="wrap">{error}</p>}
        </Notice>
      )}
      <RunProgress run={run} />
      <Approval run={run} />
      {run.each && <EachRuns run={run} />}
      {run.flow_id !== null && <FlowTimeline run={run} />}
      {run.attempts.length > 1 && <Attempts attempts={run.attempts} timezone={run.timezone} />}
      {run.steps.length > 0 && <Steps steps={run.steps} timezone={run.timezone} />}
      {!run.steps.some((step) => step.kind === "script") && !isEmpty(run.result) && (
        <Section title={common("result")}>
          <div className="card padded">
            <Value value={run.result} />
          </div>
        </Section>
      )}
      <Files run={run} />
      {run.attempt > 0 && <Log key={`${run.id} ${run.attempt}`} id={run.id} live={run.ended_at === null} />}
      <RunEvent run={run} />
    </div>
  );
}

const isMoving = ({ status, progress, steps, usage }: RunView): boolean =>
  status === "running" && (progress !== null || steps.length > 0 || usage !== null);

export default function RunPage(): ReactNode {
  const { id } = useParams({ strict: false });
  return (
    <Loaded query={useResource<RunView>(pathOf("runs", id), undefined, isMoving)}>
      {(run) => (
        <Page
          title={common("run", { id: run.id })}
          parent={
            run.schedule_name === null
              ? { to: "/runs", name: pageName("runs") }
              : { to: `/schedules/${run.schedule_id}`, name: run.schedule_name }
          }
          beside={
            <>
              <Status status={run.status} />
              {run.trial && <Chip>{t("trial")}</Chip>}
            </>
          }
          actions={run.schedule_id === null ? <Actions run={run} /> : <ActionsOfSchedule run={run} />}
        >
          <div className="with-aside">
            <Story run={run} />
            <Details run={run} />
          </div>
        </Page>
      )}
    </Loaded>
  );
}
