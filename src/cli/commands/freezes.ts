import type { Command } from "commander";
import type { FreezeView } from "../../model/views/freezes.ts";
import { hostZone } from "../../timing/zones/zones.ts";
import { call, pathOf } from "../client.ts";
import { define, JSON_FLAG, type Json, repeated } from "../define.ts";
import { zoneName } from "../flags/timing.ts";
import { parseWhen } from "../flags/when.ts";
import { say } from "../language.ts";
import { showList } from "../listing.ts";
import { localTime, moment } from "../show/words.ts";
import { printFacts } from "../terminal/table.ts";
import { answer, print, warn } from "../terminal/terminal.ts";

type Flags = Json &
  Partial<Record<"from" | "to" | "note" | "team" | "timezone", string>> & { tag?: string[]; all?: boolean };

const withFreezeFlags = (command: Command): Command =>
  command
    .option("--tag <tag>", "only schedules with this tag; may be repeated", repeated)
    .option("--note <text>", "why, for the others")
    .option("-z, --timezone <zone>", "the zone of the times (default: this host's)", zoneName)
    .option(...JSON_FLAG);

const TO = ["--to <when>", "its end; a date alone includes that day"] as const;

export function freezeCommands(program: Command): void {
  const freeze = define(program, "freeze", "Plan a pause for many schedules", ["freeze list"]);
  withFreezeFlags(
    define(freeze, "add <name>", "Plan a freeze", [
      "freeze add year-end --from 2027-12-20 --to 2028-01-04 --tag deploy",
      'freeze add migration --to 2h --note "moving the database"',
    ])
      .option("--from <when>", "its start", "now")
      .requiredOption(...TO)
      .option("--team <team>", "only this team's schedules"),
  ).action(async (name: string, flags: Flags) =>
    report(await call("POST", "/freezes", { name, team: flags.team, ...fieldsOf(flags) }), flags),
  );
  withFreezeFlags(
    define(freeze, "edit <name>", "Change a freeze, from now on", ["freeze edit year-end --to 2028-01-08"])
      .option("--from <when>", "its start")
      .option(...TO)
      .option("--all", "cover every schedule, whatever its tags"),
  ).action(async (name: string, flags: Flags) =>
    report(await call("PATCH", pathOf("freezes", name), fieldsOf(flags)), flags),
  );
  define(freeze, "list", "List freezes", ["freeze list"])
    .alias("ls")
    .option(...JSON_FLAG)
    .action(list);
  define(freeze, "rm <name>", "Delete a freeze; one that is in force ends now", ["freeze rm year-end"])
    .alias("delete")
    .option(...JSON_FLAG)
    .action(async (name: string, flags: Json) => {
      await call("DELETE", pathOf("freezes", name));
      answer(flags, { name }, () => print(say(`Deleted the freeze ${name}.`, `Заморозка ${name} удалена.`), "green"));
    });
}

function fieldsOf({ from, to, tag, all, note, timezone: zone = hostZone() }: Flags): object {
  const end = (typed: string): string => {
    const [first, last] = [false, true].map((dayEnd) =>
      parseWhen("--to", typed, { zone, toward: "future", dayEnd, now }),
    );
    // The end is not included, so a whole day ends one second after its last.
    return first === last ? String(first) : new Date(Date.parse(String(last)) + 1000).toISOString();
  };
  const now = Date.now();
  return {
    from: from && parseWhen("--from", from, { zone, toward: "future" }),
    to: to && end(to),
    tags: all ? [] : tag,
    note,
  };
}

const coverage = ({ tags, team }: FreezeView): string =>
  (team ? `${team}: ` : "") + (tags.join(", ") || say("all schedules", "все расписания"));

const stateOf = ({ state }: FreezeView): string =>
  ({
    planned: say("planned", "запланирована"),
    active: say("in force", "действует"),
    ended: say("ended", "закончилась"),
  })[state];

function report(freeze: FreezeView, flags: Flags): void {
  const zone = flags.timezone ?? hostZone();
  answer(flags, freeze, ({ name, from, to, note, warnings }) => {
    print(say(`The freeze ${name} is ${stateOf(freeze)}.`, `Заморозка ${name} ${stateOf(freeze)}.`), "green");
    printFacts([
      [say("From", "С"), `${moment(zone, from)}, ${zone}`],
      [say("To", "До"), `${moment(zone, to)}, ${zone}`],
      [say("Covers", "Охват"), coverage(freeze)],
      [say("Note", "Заметка"), note],
    ]);
    for (const warning of warnings) warn(warning);
  });
}

async function list(flags: Json): Promise<void> {
  const zone = hostZone();
  const empty = say(
    "No freezes. `tickwell freeze add` plans one.",
    "Заморозок нет. Запланировать: `tickwell freeze add`.",
  );
  await showList<FreezeView>(flags, { path: "/freezes", empty }, [
    { title: say("NAME", "НАЗВАНИЕ"), cell: ({ name }) => name },
    { title: say("STATE", "СОСТОЯНИЕ"), cell: stateOf },
    { title: `${say("FROM", "С")} (${zone})`, cell: ({ from }) => localTime(zone, from) },
    { title: say("TO", "ДО"), cell: ({ to }) => localTime(zone, to) },
    { title: say("COVERS", "ОХВАТ"), cell: coverage, fit: "cut" },
    { title: say("NOTE", "ЗАМЕТКА"), cell: ({ note }) => note, fit: "wrap" },
  ]);
}
