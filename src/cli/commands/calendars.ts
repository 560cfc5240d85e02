import { basename } from "node:path";
import type { Command } from "commander";
import type { CalendarFile } from "../../model/calendars/calendar.ts";
import type { CalendarView, CalendarYear } from "../../model/views/calendars.ts";
import { call, get, pathOf } from "../client.ts";
import { define, JSON_FLAG, type Json, positiveNumber, repeated } from "../define.ts";
import { badUsage } from "../error.ts";
import { weekdaysIn } from "../flags/timing.ts";
import { say } from "../language.ts";
import { showList } from "../listing.ts";
import { printFacts, printTable } from "../terminal/table.ts";
import { answer, print, warn } from "../terminal/terminal.ts";

type Flags = Json &
  Partial<Record<"holidays" | "weekend" | "team", string>> &
  Partial<Record<"file" | "off" | "work" | "remove", string[]>>;

const withCalendarFlags = (command: Command): Command =>
  command
    .option("--holidays <region>", "a country or region, such as FR or DE-BE, or none")
    .option("--weekend <days>", "such as fri,sat, or none (default: sat,sun)")
    .option("--file <path>", "add an .ics file or a production calendar's XML; may be repeated", repeated)
    .option("--off <dates>", "add days off: 2027-01-05, 12-24 or 12-20..01-04; may be repeated", repeated)
    .option("--work <dates>", "add working days; may be repeated", repeated)
    .option(...JSON_FLAG);

export function calendarCommands(program: Command): void {
  const calendar = define(program, "calendar", "Say which dates are working days", ["calendar list"]);
  withCalendarFlags(
    define(calendar, "add <id>", "Store a calendar", [
      "calendar add office --holidays DE-BE --off 12-24 --off 12-31",
      "calendar add russia --holidays RU --file ru-2027.xml",
    ]).option("--team <team>", "only this team's schedules may use it"),
  ).action(async (id: string, flags: Flags) =>
    report(await call("POST", "/calendars", { id, team: flags.team, ...(await fieldsOf(flags)) }), flags),
  );
  withCalendarFlags(
    define(calendar, "edit <id>", "Change a calendar", [
      "calendar edit office --off 2027-05-07",
      "calendar edit russia --file ru-2028.xml --remove ru-2026.xml",
    ]).option("--remove <entry>", "remove an entry, or a file by its name; may be repeated", repeated),
  ).action(async (id: string, flags: Flags) => {
    const was = await get<CalendarView>(pathOf("calendars", id));
    report(
      await call("PATCH", pathOf("calendars", id), { ...(await fieldsOf(flags, was)), version: was.version }),
      flags,
    );
  });
  define(calendar, "list", "List calendars", ["calendar list"])
    .alias("ls")
    .option(...JSON_FLAG)
    .action(list);
  define(calendar, "show <id>", "Show a calendar, with one year's holidays", ["calendar show office --year 2027"])
    .option("--year <year>", "default: this year", positiveNumber)
    .option(...JSON_FLAG)
    .action(show);
  define(calendar, "rm <id>", "Delete a calendar that no schedule uses", ["calendar rm office"])
    .alias("delete")
    .option(...JSON_FLAG)
    .action(async (id: string, flags: Json) => {
      await call("DELETE", pathOf("calendars", id));
      answer(flags, { id }, () => print(say(`Deleted the calendar ${id}.`, `Календарь ${id} удалён.`), "green"));
    });
}

async function readCalendarFile(path: string): Promise<CalendarFile> {
  const { calendarFileOf } = await import("../../formats/calendars/named-files.ts");
  const { disk } = await import("../../formats/sources/disk.ts");
  const { Reading } = await import("../../formats/reading.ts");
  return calendarFileOf(basename(path), await (await disk()).open(path, new Reading(path, "yaml")));
}

/** Entries and files add to those that the calendar has. A file replaces one of its name, and a date changes sides. */
async function fieldsOf(
  { holidays, weekend, file = [], off = [], work = [], remove = [] }: Flags,
  was?: CalendarView,
): Promise<object> {
  const { files = [], days_off = [], working_days = [] } = was ?? {};
  const unknown = remove.find(
    (each) => ![...files.map(({ name }) => name), ...days_off, ...working_days].includes(each),
  );
  if (unknown)
    throw badUsage(say(`--remove: the calendar has no "${unknown}".`, `--remove: в календаре нет «${unknown}».`));
  const added = await Promise.all(file.map(readCalendarFile));
  const gone = [...remove, ...off, ...work, ...added.map(({ name }) => name)];
  const kept = (name: string): boolean => !gone.includes(name);
  return {
    holidays: holidays === "none" ? null : holidays,
    weekend: weekend === "none" ? [] : weekend?.split(/[, ]+/).flatMap(weekdaysIn),
    files: [...files.filter(({ name }) => kept(name)), ...added],
    days_off: [...days_off.filter(kept), ...off],
    working_days: [...working_days.filter(kept), ...work],
  };
}

const weekdayName = (day: number): string =>
  String(
    say("Mon Tue Wed Thu Fri Sat Sun", "Пн Вт Ср Чт Пт Сб Вс")
      .split(" ")
      .at(day - 1),
  );
const fileNames = ({ files }: CalendarView): string | null => files.map(({ name }) => name).join(", ") || null;

function printCalendar(calendar: CalendarView): void {
  printFacts([
    [say("Weekend", "Выходные"), calendar.weekend.map(weekdayName).join(", ") || say("none", "нет")],
    [say("Holidays", "Праздники"), calendar.holidays],
    [say("Files", "Файлы"), fileNames(calendar)],
    [say("Days off", "Нерабочие дни"), calendar.days_off.join(", ") || null],
    [say("Working days", "Рабочие дни"), calendar.working_days.join(", ") || null],
    [say("Team", "Команда"), calendar.team],
    [say("Schedules", "Расписаний"), String(calendar.schedules)],
    [say("Comes from", "Источник"), calendar.origin],
  ]);
  for (const warning of calendar.warnings) warn(warning);
}

function report(calendar: CalendarView, flags: Json): void {
  answer(flags, calendar, ({ id }) => {
    print(say(`Saved the calendar ${id}.`, `Календарь ${id} сохранён.`), "green");
    printCalendar(calendar);
  });
}

async function list(flags: Json): Promise<void> {
  const empty = say(
    "No calendars. `tickwell calendar add` makes one.",
    "Календарей нет. Добавить: `tickwell calendar add`.",
  );
  await showList<CalendarView>(flags, { path: "/calendars", empty }, [
    { title: "ID", cell: ({ id }) => id },
    { title: say("HOLIDAYS", "ПРАЗДНИКИ"), cell: ({ holidays }) => holidays },
    { title: say("FILES", "ФАЙЛЫ"), cell: fileNames, fit: "cut" },
    { title: say("SCHEDULES", "РАСПИСАНИЙ"), cell: ({ schedules }) => String(schedules) },
    {
      title: say("NOTE", "ПРИМЕЧАНИЕ"),
      cell: ({ warnings }) => ({ text: warnings.join(" "), style: "yellow" }),
      fit: "wrap",
    },
  ]);
}

async function show(id: string, flags: Json & { year?: number }): Promise<void> {
  const calendar = await get<CalendarView>(pathOf("calendars", id));
  const year = await get<CalendarYear>(`${pathOf("calendars", id)}/days`, { year: flags.year });
  answer(flags, { ...calendar, ...year }, ({ days, guess }) => {
    printCalendar(calendar);
    const count = days.filter(({ working }) => working).length;
    const doubt = guess ? say(" This year is a guess.", " Этот год — лишь предположение.") : "";
    print(
      `\n${say(`Working days in ${year.year}: ${count}.`, `Рабочих дней в ${year.year} году: ${count}.`)}${doubt}`,
      "bold",
    );
    printTable(
      days.filter(({ usual }) => !usual),
      [
        { title: say("DATE", "ДАТА"), cell: ({ date }) => `${weekdayName(new Date(date).getUTCDay())} ${date}` },
        { title: say("WHAT", "ЧТО"), cell: ({ name }) => name ?? say("a working day", "рабочий день"), fit: "wrap" },
      ],
    );
  });
}
