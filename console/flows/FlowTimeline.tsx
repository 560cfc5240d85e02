import { Button } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { groupBy } from "../../src/model/lists.ts";
import type { FlowView } from "../../src/model/views/flows.ts";
import type { RunView } from "../../src/model/views/runs.ts";
import { post } from "../api/client.ts";
import { useResource } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { clock, duration, epoch } from "../i18n/format.ts";
import { openDialog } from "../ui/dialog-host.tsx";
import { Confirm } from "../ui/dialogs.tsx";
import { Section } from "../ui/Page.tsx";
import { Status, toneOf } from "../ui/Status.tsx";
import { useNow } from "../ui/Time.tsx";
import { t } from "./words.ts";

type Member = FlowView["members"][number];
type Span = [from: number, to: number];

const IN_SIGHT = 15;
const FIRST_ROWS = 100;

/** Its last attempt, without the waits between attempts. A run that never started has none. */
function spanOf({ run }: Member, now: number): Span | null {
  if (!run?.started_at) return null;
  if (!run.ended_at)
    return [epoch(run.started_at), run.duration_ms === null ? now : epoch(run.started_at) + run.duration_ms];
  return [epoch(run.ended_at) - (run.duration_ms ?? 0), epoch(run.ended_at)];
}

/** Scrolls the list, and not the page. */
function bringIntoSight(row: HTMLLIElement | null): void {
  row?.parentElement?.scrollTo(0, row.offsetTop - row.parentElement.clientHeight / 2);
}

/** How many runs have each status, for a flow that is too long to take in. */
function Tally({ members }: { members: Member[] }): ReactNode {
  return (
    <p className="row wrapping muted">
      {[...groupBy(members, (member) => member.status)].map(([status, own]) => (
        <span key={status} className="flow-tally">
          {status ? <Status status={status} /> : t("toCome")} {own.length}
        </span>
      ))}
    </p>
  );
}

function Row({
  member,
  own,
  span,
  whole,
  above,
}: {
  member: Member;
  own: boolean;
  span: Span | null;
  whole: Span;
  above: string;
}): ReactNode {
  const { name, run, status } = member;
  const share = (ms: number): string => `${(100 * ms) / Math.max(1, whole[1] - whole[0])}%`;
  return (
    <li aria-current={own} ref={own ? bringIntoSight : undefined}>
      <span className="cut" title={above ? `${name}\n${t("after", { names: above })}` : name}>
        {run && !own ? (
          <Link to={`/runs/${run.id}`} className="link">
            {name}
          </Link>
        ) : (
          name
        )}
      </span>
      {status ? <Status status={status} /> : <span className="muted">{t("toCome")}</span>}
      <span className="flow-track">
        {span && status && (
          <i data-tone={toneOf(status)} style={{ left: share(span[0] - whole[0]), width: share(span[1] - span[0]) }} />
        )}
      </span>
      <span className="muted flow-took">{span && duration(span[1] - span[0])}</span>
    </li>
  );
}

/** The flow that a run is in: each of its runs as a bar on one scale of time. */
export function FlowTimeline({ run }: { run: RunView }): ReactNode {
  const { data: flow } = useResource<FlowView>(`runs/${run.id}/flow`);
  const [all, setAll] = useState(false);
  const can = useCan(run);
  const now = useNow(flow?.members.some(({ status }) => status === "running") ?? false);
  if (!flow || flow.members.length < 2) return null;
  const { members } = flow;
  const spans = members.map((member) => spanOf(member, now));
  const times = spans.flatMap((span) => span ?? []);
  const whole: Span = [Math.min(...times), Math.max(...times)];
  const names = new Map(members.map(({ id, name }) => [id, name]));
  const cancel = (
    <Confirm
      title={t("cancelTitle")}
      consequence={t("cancelHint")}
      action={t("cancel")}
      act={() => post("runs/cancel", { flow: run.id })}
    />
  );
  const beside = !flow.finished && can("run") && (
    <Button variant="default" onClick={() => openDialog(cancel)}>
      {t("cancel")}
    </Button>
  );
  return (
    <Section title={t("flow")} beside={beside}>
      {members.length > IN_SIGHT && <Tally members={members} />}
      <ol className="card flow">
        {times.length > 0 && (
          <li className="muted" aria-hidden>
            <span className="flow-scale">
              <span>{clock(whole[0])}</span>
              <span>{clock(whole[1])}</span>
            </span>
          </li>
        )}
        {members.map((member, index) => {
          const own = member.run?.id === run.id;
          if (index >= FIRST_ROWS && !all && !own) return null;
          const above = member.after.flatMap((id) => names.get(id) ?? []).join(", ");
          return (
            <Row key={member.id} member={member} own={own} span={spans[index] ?? null} whole={whole} above={above} />
          );
        })}
      </ol>
      {members.length > FIRST_ROWS && !all && (
        <Button variant="subtle" onClick={() => setAll(true)}>
          {t("showAll", { total: members.length })}
        </Button>
      )}
    </Section>
  );
}
