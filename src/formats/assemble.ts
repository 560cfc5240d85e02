import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { clip } from "../language/clip.ts";
import { type Text, text } from "../language/text.ts";
import { defaultSettings } from "../model/cluster/settings.ts";
import { contentOf, type FileEntry, type FileProblem, type FileSet, type Place, placeOf } from "../model/files/file.ts";
import type { ScheduleDefinition } from "../model/schedules/schedule.ts";
import { findCycle } from "../model/scripts/check.ts";
import { scriptsUsedBy } from "../model/scripts/script.ts";
import { canonicalZone, hasTicks, unknownZone } from "../timing/index.ts";
import { checkCalendar, checkFreeze, workingDayChecker } from "./calendars/sections.ts";
import { rootWarnings } from "./crontab/as-root.ts";
import { draftChecker } from "./drafts.ts";
import { checkEnvironments } from "./environments.ts";
import { optionName } from "./option-names.ts";
import { about, type LineNumber, type Reading, type ReadOptions } from "./reading.ts";

type Contents = Omit<FileSet, "files" | "digests" | "folders" | "related" | "contents">;

const SCHEDULES_BETWEEN_PAUSES = 200;
const MAX_CYCLES = 20;

/** Joins what the files say into one set, and checks what no file can tell alone. */
export async function assemble(readings: Reading[], options: ReadOptions): Promise<Contents> {
  const { name, ...settings } = await mergeSettings(readings, options);
  const defaults = defaultSettings();
  const max_jitter_seconds = options.max_jitter_seconds ?? settings.max_jitter_seconds;
  const { default_timezone = defaults.timezone } = options;
  const zoneOf = ({ includer, settings: own }: Reading): string | null =>
    includer?.timezone ??
    options.timezone ??
    own.timezone ??
    (includer ? zoneOf(includer.reading) : (settings.timezone ?? default_timezone));

  const connections = new Map<string, string>();
  const scripts: Contents["scripts"] = [];
  const schedules: Contents["schedules"] = [];
  const claim = { connection: claims(), script: claims(), key: claims(), calendar: claims(), freeze: claims() };
  const calendars: Contents["calendars"] = [];
  const freezes: Contents["freezes"] = [];
  // These come first, because a schedule may use the calendar of any file.
  for (const reading of readings)
    await reading.attempt(async () => {
      for (const draft of reading.calendars) {
        const calendar = await checkCalendar(reading, draft, options.now);
        if (calendar && claim.calendar(calendar.id, reading, calendar.line)) calendars.push(calendar);
      }
      for (const draft of reading.freezes) {
        const zone = (): string => canonicalZone(zoneOf(reading) ?? "") ?? reading.abandon(draft.at(""), NO_ZONE);
        const freeze = checkFreeze(reading, draft, zone);
        if (freeze && claim.freeze(freeze.id, reading, freeze.line)) freezes.push(freeze);
      }
    });
  const timerZones = new Set<string>();
  const checkWorkingDays = workingDayChecker(calendars, options.now);
  for (const reading of readings)
    await reading.attempt(async () => {
      const { file, format, drafts } = reading;
      for (const { name, address, line } of reading.connections)
        if (claim.connection(name, reading, line)) connections.set(name, address);
      for (const script of reading.scripts)
        if (claim.script(script.id, reading, script.line)) scripts.push({ file, ...script });
      if (drafts.length === 0) return;

      const zone = zoneOf(reading);
      const timezone = canonicalZone(zone ?? "UTC") ?? reading.abandon(null, unknownZone(String(zone)).text);
      // Each timer is a file, so a folder of them would say this for every job.
      const repeats = format === "systemd" && timerZones.has(timezone);
      if (format === "systemd") timerZones.add(timezone);
      if (format !== "yaml" && zone !== null && !repeats)
        reading.warnings.push({
          file,
          line: null,
          advice: true,
          text: migrationNotice(timezone, optionName(reading, "--timezone")),
        });
      const check = draftChecker(reading, { now: options.now, anchor: options.anchor, timezone, max_jitter_seconds });
      for (const [index, draft] of drafts.entries()) {
        const schedule = check(draft);
        if (zone === null && draft.input.timezone === undefined && schedule && goesByZone(schedule.definition))
          reading.abandon(draft.at(""), NO_ZONE);
        if (schedule?.definition.calendar) await checkWorkingDays(reading, draft, schedule);
        if (schedule && claim.key(schedule.definition.key, reading, schedule.line)) schedules.push(schedule);
        // A server reloads its files while it runs, so ticks are let through now and then.
        if ((index + 1) % SCHEDULES_BETWEEN_PAUSES === 0) await setImmediate();
      }
    });

  const environments = checkEnvironments(readings, options);
  const asRoot = rootWarnings({ schedules, scripts }, Boolean(readings[0]?.sent));
  // A timer's problems lie in several files, and its reader gives them in the order in which they are best read.
  const inOrder = (reading: Reading, list: "errors" | "warnings"): FileProblem[] =>
    reading.format === "systemd" ? reading[list] : reading[list].sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  const contents: Omit<Contents, keyof typeof environments> = {
    name: options.name ?? name ?? null,
    settings,
    connections: Object.fromEntries(connections),
    scripts,
    calendars,
    freezes,
    schedules,
    alerts: readings.flatMap((reading) => reading.alerts),
    errors: [...readings.flatMap((reading) => inOrder(reading, "errors")), ...cycles(scripts)],
    warnings: [...asRoot, ...readings.flatMap((reading) => inOrder(reading, "warnings"))],
  };
  const { errors, warnings, ...held } = contents;
  const lists = Object.values(held).filter((each) => Array.isArray(each));
  return { ...contents, ...environments, errors: [...errors, ...giveTeams(readings, lists.flat())] };
}

/** A file's team is that of all its entries. Gives those that name another. */
function giveTeams(readings: Reading[], entries: FileEntry[]): FileProblem[] {
  const teams = new Map(readings.toReversed().map((reading) => [reading.file, reading.team]));
  return entries.flatMap((entry) => {
    const [content, team] = [contentOf(entry), teams.get(entry.file)];
    if (team) content.team ??= team;
    if (!team || content.team === team) return [];
    const message = text(
      `team: The whole file belongs to "${team}".`,
      `team: Весь файл принадлежит команде «${team}».`,
    );
    return { file: entry.file, line: entry.line, text: message };
  });
}

/** Gives a check that a name is defined only once. The first place that defines it keeps it. */
function claims(): (name: string, reading: Reading, line: LineNumber) => boolean {
  const places = new Map<string, Place>();
  return (name, reading, line) => {
    const first = places.get(name);
    if (first)
      reading.error(
        line,
        text(`"${name}" is already defined at ${placeOf(first)}.`, `«${name}» уже определено в ${placeOf(first)}.`),
      );
    else places.set(name, { file: reading.file, line });
    return !first;
  };
}

/** A file wins over those that it includes. Files given side by side must agree. */
async function mergeSettings(readings: Reading[], options: ReadOptions): Promise<Reading["settings"]> {
  const merged = new Map<string, Place & { value: unknown }>();
  for (const reading of readings.toSorted((a, b) => Number(Boolean(a.includer)) - Number(Boolean(b.includer))))
    await reading.attempt(() => {
      for (const [name, value] of Object.entries(reading.settings)) {
        const line = reading.settingLines.get(name) ?? null;
        const first = merged.get(name);
        if (!first) merged.set(name, { file: reading.file, line, value });
        // Files may differ in their zone. They may also differ in their name, if one was given from outside.
        const settled = name === "timezone" || (name === "name" && options.name !== undefined);
        if (!first || settled || isDeepStrictEqual(first.value, value)) continue;
        const place = placeOf(first);
        if (reading.includer)
          reading.warn(line, about(name, text(`Is overridden at ${place}.`, `Переопределено в ${place}.`)));
        else
          reading.error(
            line,
            about(name, text(`Has another value at ${place}.`, `В ${place} задано другое значение.`)),
          );
      }
    });
  return Object.fromEntries([...merged].map(([name, { value }]) => [name, value]));
}

function cycles(scripts: Contents["scripts"]): FileProblem[] {
  const uses = new Map(scripts.map(({ id, definition }) => [id, scriptsUsedBy(definition)]));
  // No id is empty, so "" can stand for a script that runs them all, and one walk covers the set.
  uses.set("", [...uses.keys()]);
  const problems: FileProblem[] = [];
  const report = (id: string | undefined, message: Text): void => {
    const script = scripts.find((each) => each.id === id);
    if (script) problems.push({ file: script.file, line: script.line, text: message });
  };
  try {
    while (problems.length < MAX_CYCLES) {
      const cycle = findCycle("", (id) => uses.get(id) ?? []);
      if (!cycle) break;
      for (const member of cycle) uses.delete(member);
      const path = clip(cycle.join(" → "), 1000);
      report(cycle[0], text(`The scripts run each other: ${path}.`, `Скрипты вызывают друг друга: ${path}.`));
    }
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    report(
      scripts[0]?.id,
      text("Scripts run one another thousands deep.", "Цепочка вызовов скриптов слишком длинная."),
    );
  }
  return problems;
}

const migrationNotice = (zone: string, option: Text): Text =>
  text(
    `Times are read in ${zone} (${option.en} changes that). Stop the old scheduler, or its jobs will run twice.`,
    `Время читается в поясе ${zone} (меняется через ${option.ru}). Остановите прежний планировщик, иначе задачи выполнятся дважды.`,
  );

/** A webhook or a follower has no use for a zone, unless it names a time of day. */
const goesByZone = (definition: ScheduleDefinition): boolean =>
  hasTicks(definition) || Boolean(definition.window_start || definition.succeed_by || definition.wait_for?.until);

const NO_ZONE = text(
  "This has no time zone, and the server has no timezone setting. Add `settings: {timezone: Europe/Berlin}` to the file, or give --timezone.",
  "Здесь не указан часовой пояс, а у сервера нет настройки timezone. Добавьте в файл `settings: {timezone: Europe/Moscow}` или укажите --timezone.",
);
