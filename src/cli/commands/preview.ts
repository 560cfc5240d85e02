import type { Command } from "commander";
import type { PreviewView } from "../../model/views/schedules.ts";
import { parseDuration } from "../../timing/units.ts";
import { hostZone, offsetAt } from "../../timing/zones/zones.ts";
import { call } from "../client.ts";
import { define, JSON_FLAG, type Json, positiveNumber } from "../define.ts";
import { badUsage } from "../error.ts";
import { namesTiming, type TimingFlags, timingFields, withTimingFlags } from "../flags/timing.ts";
import { parseWhen } from "../flags/when.ts";
import { language, say } from "../language.ts";
import { localTime, relative } from "../show/words.ts";
import { printTable } from "../terminal/table.ts";
import { answer, print, warn } from "../terminal/terminal.ts";

interface Flags extends TimingFlags, Json {
  count: number;
  from: string;
  lastTick?: string;
}

export function previewCommand(program: Command): void {
  withTimingFlags(
    define(program, "preview [timing...]", "Show when a cron expression or another timing ticks", [
      'preview "30 2 * * *" --timezone Europe/Berlin',
      "preview 90s --window 09:00-18:00 --count 20",
      'preview --monthly "1,last 09:00"',
      'preview --working-days "-1 18:00" --holidays DE-BE',
      'preview 5m --missed all --last-tick "today 11:00" --from "today 11:28"',
    ]),
    { flows: false },
  )
    .option("-n, --count <n>", "how many ticks", positiveNumber, 5)
    .option("--from <when>", "start here", "now")
    .option("--last-tick <when>", "play a downtime from this tick until --from")
    .option(...JSON_FLAG)
    .action(preview);
}

async function preview(words: string[], flags: Flags): Promise<void> {
  const written = words.join(" ");
  if (namesTiming(flags) === (written !== ""))
    throw badUsage(
      say(
        'Give one timing: a cron expression in quotes such as "30 2 * * *", a period such as 90s, or a flag such as --daily 09:00.',
        'Укажите одно: выражение cron в кавычках ("30 2 * * *"), период (90s) или флаг вроде --daily 09:00.',
      ),
    );
  const { previewOf, readPreviewRequest } = await import("../../model/ticks/preview.ts");
  const zone = flags.timezone ?? hostZone();
  const from = parseWhen("--from", flags.from, { zone, toward: "future" });
  const now = Date.parse(from);
  const input = {
    ...timingFields(flags, zone),
    ...(written && {
      [/FREQ=/i.test(written) ? "rrule" : parseDuration(written) === null ? "cron" : "every"]: written,
    }),
    from,
    count: flags.count,
    last_tick_at: flags.lastTick && parseWhen("--last-tick", flags.lastTick, { zone, toward: "past", now }),
  };
  const request = readPreviewRequest(input, { now, timezone: zone });
  const { calendar, timing } = request;
  const { readInPlace } = await import("../../formats/calendars/read.ts");
  // Only the server has a calendar that goes by an id.
  const view =
    typeof calendar === "string"
      ? await call<PreviewView>("POST", "/schedules/preview", { ...input, timezone: timing.timezone })
      : previewOf(request, calendar ? await readInPlace(calendar, now) : {}, language());
  answer(flags, view, () => printPreview(view, now));
}

function offset(zone: string, at: string): string {
  const east = offsetAt(zone, Date.parse(at));
  return `${east < 0 ? "-" : "+"}${new Date(Math.abs(east)).toISOString().slice(11, 16)}`;
}

function printPreview({ preview, catch_up, timezone, description, warnings, notes }: PreviewView, from: number): void {
  const noteOn = (at: string, index: number): string => {
    const before = preview[index - 1];
    const own = notes.filter((note) => note.at === at).map((note) => note.message);
    const shifted = before !== undefined && offset(timezone, before) !== offset(timezone, at);
    return own.join(" ") || (shifted ? say("The clocks have changed.", "Часы переведены.") : "");
  };
  const rows: { at: string; note: string; dropped?: boolean }[] = [
    ...(catch_up ?? []).map((at) => ({ at, note: say("Missed: runs at once.", "Пропущено: запустится сразу.") })),
    ...[
      ...preview.map((at, index) => ({ at, note: noteOn(at, index) })),
      ...notes.flatMap(({ at, message }) => (preview.includes(at) ? [] : { at, note: message, dropped: true })),
    ].sort((a, b) => (a.at < b.at ? -1 : 1)),
  ];
  print(`${description} (${timezone})`, "bold");
  if (catch_up?.length === 0) print(say("Nothing runs to make up for the downtime.", "Простой не навёрстывается."));
  if (rows.length > 0) print();
  printTable(rows, [
    {
      title: say("LOCAL TIME", "МЕСТНОЕ ВРЕМЯ"),
      cell: ({ at, dropped }) => (dropped ? "" : `${localTime(timezone, at)} ${offset(timezone, at)}`),
    },
    { title: say("WHEN", "КОГДА"), cell: ({ at, dropped }) => (dropped ? "" : relative(at, from)) },
    {
      title: "UTC",
      cell: ({ at, dropped }) => (dropped || timezone === "UTC" ? null : at.slice(0, 19).replace("T", " ")),
      optional: true,
    },
    { title: say("NOTE", "ПРИМЕЧАНИЕ"), cell: ({ note }) => ({ text: note, style: "yellow" }), fit: "wrap" },
  ]);
  for (const warning of warnings) warn(warning);
}
