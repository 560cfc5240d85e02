import { describe, expect, test } from "vitest";
import { readFiles, readText } from "../../src/formats/index.ts";
import { openInstance } from "../server/support.ts";
import { ENGINES, scratch } from "../support/databases.ts";
import { openScheduler, START } from "../support/scheduler.ts";
import { writeFiles } from "../support/server.ts";

const ics = (date: string) =>
  `BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:Праздник\nDTSTART:${date}\nEND:VEVENT\nEND:VCALENDAR\n`;
const CALENDAR = "calendars:\n  office: { files: [office.ics] }\n";
const SCHEDULE = 'schedules:\n  job: { cron: "0 12 * * *", calendar: office, script_id: job }\n';
const FREEZE = "freezes:\n  year-end: { from: 2027-12-20, to: 2028-01-04, tags: [deploy] }\n";
const files = (yaml: string, date = "20270115") => ({
  "tickwell.yaml": `name: shop\n${yaml}`,
  "office.ics": ics(date),
});
const options = { now: Date.parse(START), timezone: "Europe/Berlin" };

describe.each(ENGINES)("on %s", (kind) => {
  test("a served calendar follows its file, and a bad one leaves the last good one in force", async () => {
    const s = await openInstance(kind);
    const next = async () => (await s.schedules.get("job")).next_at?.slice(5, 10);
    await s.serve(files(CALENDAR + SCHEDULE + FREEZE));
    expect(await next()).toBe("01-18");
    await expect(s.calendars.update("office", {})).rejects.toMatchObject({ code: "owned_by_file" });
    await expect(s.freezes.delete("year-end")).rejects.toMatchObject({ code: "owned_by_file" });

    await expect(s.serve(files(CALENDAR + SCHEDULE, "20270230"))).rejects.toThrow(/tickwell.yaml:3: .*office.ics:4: /);
    await expect(s.serve(files(SCHEDULE))).rejects.toThrow(/tickwell.yaml:3: .*no calendar "office"/);
    expect(await next()).toBe("01-18");

    await s.serve(files(CALENDAR + SCHEDULE, "20270118"));
    expect(await next()).toBe("01-15");
    expect((await s.freezes.list()).items).toEqual([]);

    await s.schedule({ key: "other", every: "1h", script_id: "job", calendar: "office" });
    const without = files(SCHEDULE.replace("calendar: office, ", ""));
    await expect(s.serve(without)).rejects.toThrow('such as "other"');
    await s.schedules.delete("other");
    await s.serve(without);
    expect((await s.calendars.list()).items).toEqual([]);
  });
});

test("an export brings calendars and freezes to another server, with the same ticks", async () => {
  const s = await openInstance("sqlite");
  const inPlace =
    '  own: { rrule: "FREQ=DAILY;BYHOUR=12", calendar: { files: office.ics }, on_day_off: next, script_id: job }\n';
  await s.serve(files(CALENDAR + SCHEDULE + inPlace + FREEZE));
  const other = await openScheduler("sqlite");
  const request = { content: await s.schedules.export(), name: "tickwell.yaml", activate: true };
  const { schedules } = await other.schedules.import({ ...request, dry_run: true });
  expect(schedules.map(({ preview }) => preview[0])).toEqual(Array(2).fill("2027-01-18T12:00:00.000Z"));
  await other.schedules.import(request);
  expect((await other.schedules.import(request)).differences).toEqual([]);
  expect((await other.freezes.list()).items).toMatchObject([{ to: "2028-01-05T00:00:00.000Z", tags: ["deploy"] }]);
});

test("in a folder, a calendar's file is not taken for schedules, and a fold may cut a letter", async () => {
  const bytes = Buffer.from(ics("20270115"));
  const cut = bytes.indexOf("Праздник") + 1;
  const folder = writeFiles(scratch(), {
    "tickwell.yaml": `calendars:\n  office: { files: [office.ics, ru.xml] }\n${FREEZE}`,
    "office.ics": Buffer.concat([bytes.subarray(0, cut), Buffer.from("\r\n "), bytes.subarray(cut)]),
    "ru.xml": Buffer.from('\uFEFF<calendar year="2027"><days><day d="01.01" t="1"/></days></calendar>', "utf16le"),
  });
  const set = await readFiles([folder], options);
  expect(set.errors).toEqual([]);
  expect(set.calendars[0].definition.files[0].content).toContain("Праздник");
  expect(set.freezes[0].definition).toMatchObject({ from: "2027-12-19T23:00:00.000Z", to: "2028-01-04T23:00:00.000Z" });
});

test.each([
  [CALENDAR, "2: office.ics: A calendar's files are read only beside"],
  ["calendars:\n  a:\n    holidays: DE-XX\n", "3: calendars.a.holidays: No holidays"],
  ["calendars:\n  a:\n    days_off:\n      - 24.12\n", "4: calendars.a.days_off.0: Expected a date"],
  ["freezes:\n  a:\n    from: 2027-02-02\n    to: 2027-02-01\n", '4: freezes.a.to: Must be after "from"'],
  ['schedules:\n  a:\n    cron: "0 9 * * 6"\n    calendar: {}\n    command: x\n', "4: schedules.a.calendar: "],
])("mistake %# is put on its line", async (content, message) => {
  const { errors } = await readText("tickwell.yaml", content, options);
  expect(errors.map(({ line, text }) => `${line}: ${text.en}`)).toEqual([expect.stringContaining(message)]);
});
