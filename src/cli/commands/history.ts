import type { Command } from "commander";
import type { ChangeView, EventView } from "../../model/views/history.ts";
import type { WhyView } from "../../model/views/why.ts";
import { formatLocal, hostZone } from "../../timing/zones/zones.ts";
import { get, getSchedule, pathOf } from "../client.ts";
import { define, JSON_FLAG, type Json } from "../define.ts";
import { parseWhen, skippedReading } from "../flags/when.ts";
import { say } from "../language.ts";
import { type ListFlags, showList, withHistoryFlags } from "../listing.ts";
import { localTime, shownValue, titleOf } from "../show/words.ts";
import { type Column, printTable } from "../terminal/table.ts";
import { answer, print } from "../terminal/terminal.ts";

const NAMED = 100;

export function historyCommands(program: Command): void {
  define(program, "why <schedule>", "Explain why a schedule did or did not run", [
    "why backup",
    'why backup --at "yesterday 02:30"',
  ])
    .option("--at <when>", "a time in the schedule's zone (default: now)")
    .option(...JSON_FLAG)
    .action(why);

  withHistoryFlags(
    define(program, "events <schedule>", "List what the scheduler decided: starts, skips, misses", ["events backup"]),
  ).action(events);

  withHistoryFlags(
    define(program, "changes [schedule]", "List who changed what, with old and new values", [
      "changes backup",
      "changes",
    ]),
  ).action(changes);
}

async function why(name: string, flags: Json & { at?: string }): Promise<void> {
  const schedule = await getSchedule(name);
  const zone = schedule.timezone;
  const outlook = { zone, toward: "past" } as const;
  const at = flags.at === undefined ? undefined : parseWhen("--at", flags.at, outlook);
  const skipped = flags.at === undefined ? null : skippedReading(flags.at, outlook);
  const when = skipped ?? (at ? localTime(zone, at) : say("now", "сейчас"));
  answer(flags, await get<WhyView>(`${pathOf("schedules", schedule.id)}/why`, { at: skipped ?? at }), ({ reasons }) => {
    print(`${titleOf(schedule)}, ${when} (${zone})`, "bold");
    printTable(reasons, [{ title: "", cell: (reason) => reason.message, fit: "wrap" }]);
  });
}

const timeColumn = (zone: string): Column<{ at: string }> => ({
  title: `${say("TIME", "ВРЕМЯ")} (${zone})`,
  cell: ({ at }) => formatLocal(zone, Date.parse(at)),
});

async function events(name: string, flags: ListFlags): Promise<void> {
  const { id, timezone } = await getSchedule(name);
  const request = { path: `${pathOf("schedules", id)}/events`, empty: say("No events yet.", "Событий пока нет.") };
  await showList<EventView>(flags, request, [
    timeColumn(timezone),
    {
      title: say("EVENT", "СОБЫТИЕ"),
      cell: ({ type }) => ({ text: type, style: type === "started" ? undefined : "yellow" }),
    },
    { title: say("RUN", "ЗАПУСК"), cell: ({ run_id }) => run_id?.toString() },
    { title: say("DETAILS", "ПОДРОБНОСТИ"), cell: (event) => event.message, fit: "wrap" },
  ]);
}

function details({ fields, run_id }: ChangeView): string {
  const values = fields.map(
    ({ field, old, new: now }) => `${field}: ${old == null ? "" : `${shownValue(old)} → `}${shownValue(now)}`,
  );
  return [...(run_id === null ? [] : [`${say("run", "запуск")} ${run_id}`]), ...values].join("\n");
}

/** Names for the first of the schedules that changes are about; the rest go by their ids. */
async function subjectColumn(changes: ChangeView[]): Promise<Column<ChangeView>> {
  const ids = new Set(changes.flatMap((change) => change.schedule_id ?? []));
  const names = new Map<number | null, string>();
  for (const id of [...ids].slice(0, NAMED)) names.set(id, titleOf(await getSchedule(id)));
  const cell = ({ entity, entity_id, schedule_id, run_id }: ChangeView): string =>
    names.get(schedule_id) ?? `${entity} ${entity_id ?? schedule_id ?? run_id}`;
  return { title: say("WHAT", "ЧТО"), cell, fit: "cut" };
}

async function changes(name: string | undefined, flags: ListFlags): Promise<void> {
  const schedule = name === undefined ? null : await getSchedule(name);
  const path = `${schedule ? pathOf("schedules", schedule.id) : ""}/changes`;
  await showList<ChangeView>(flags, { path, empty: say("No changes yet.", "Изменений пока нет.") }, async (rows) => [
    timeColumn(schedule?.timezone ?? hostZone()),
    { title: say("WHO", "КТО"), cell: (change) => change.actor, fit: "cut" },
    { title: say("COMMIT", "КОММИТ"), cell: ({ commit }) => commit?.replace(/^([\da-f]{8})[\da-f]{32}/, "$1") },
    { title: say("NOTE", "ЗАМЕТКА"), cell: (change) => change.note, fit: "wrap" },
    { title: say("ACTION", "ДЕЙСТВИЕ"), cell: (change) => change.action },
    ...(schedule ? [] : [await subjectColumn(rows)]),
    { title: say("DETAILS", "ПОДРОБНОСТИ"), cell: details, fit: "wrap" },
  ]);
}
