import { text } from "../../language/text.ts";
import { givenName } from "../access/teams.ts";
import { isOnEach } from "../cluster/placement.ts";
import { laneOf } from "../runs/lanes.ts";
import { hasTurn, type Sibling } from "../runs/overlap.ts";
import { hasEnded, type Run, type WaitKind } from "../runs/run.ts";
import type { HoldRule } from "./rule.ts";

// Runs that go one at a time. A run that has just been parked behind a key frees nobody there.

const isParked = (run: Run, kind: WaitKind): boolean => run.hold?.kind === kind && !hasEnded(run);

/** With `run_on: each`, the runs of each instance take turns among themselves. */
export const turnName = ({ schedule_id, placement, instance }: Run): string =>
  isOnEach(placement) ? `${schedule_id}@${instance}` : String(schedule_id);

export const isWaitingTick = ({ hold, trigger, detail = {} }: Sibling): boolean =>
  hold?.kind === "turn" && laneOf({ trigger, detail, serial: true }) === "ticks";

/** A serial run waits for its schedule's earlier runs. */
export const turn: HoldRule = {
  // Moves a run into the lane `before_ticks` while a tick waits for it.
  note(run, _, { siblings, now }) {
    const lane = laneOf(run);
    if (lane !== "catch_ups" && lane !== "before_ticks") return null;
    const others = siblings.get(run.schedule_id) ?? [];
    const awaited =
      hasTurn(run, others, now) && others.some((other) => isWaitingTick(other) && !hasTurn(other, [run], now));
    if (awaited === (lane === "before_ticks")) return null;
    return { ...run.detail, before_tick_since: awaited ? now : undefined };
  },
  test(run, _, { siblings, now }) {
    const others = run.serial ? siblings.get(run.schedule_id) : undefined;
    return !others || hasTurn(run, others, now) ? null : { name: turnName(run) };
  },
  freedBy: (runs) => runs.filter((run) => run.schedule_id !== null && !isParked(run, "turn")).map(turnName),
  in_order: true,
  time: "counts",
  waiting_for: "turn",
  words: () => text("waits for this schedule's earlier run.", "ждёт завершения предыдущего запуска этого расписания."),
};

export const group: HoldRule = {
  test: ({ group_name: name }, _, { busy_groups }) => (name !== null && busy_groups?.has(name) ? { name } : null),
  freedBy: (runs) =>
    runs.filter((run) => run.group_name !== null && !isParked(run, "group")).map((run) => String(run.group_name)),
  time: "counts",
  waiting_for: "turn",
  words({ team }, _, { name = "" }) {
    const given = givenName(team, name);
    return text(
      `waits while another schedule of the group "${given}" runs.`,
      `ждёт, пока выполняется другое расписание группы «${given}».`,
    );
  },
  why: {
    code: "pool_full",
    remedy: text("To run side by side, take it out of the group.", "Чтобы не ждать, уберите расписание из группы."),
  },
};
