import { clip } from "../../language/clip.ts";
import { type Text, text } from "../../language/text.ts";
import { DAY_OFF, WEEKEND } from "../../timing/calendars/working-days.ts";
import { dayOf, newYear, weekdayOf } from "../../timing/dates.ts";
import { Reading } from "../reading.ts";
import { type Element, parseRoot } from "../xml.ts";
import { BadLine, type FileDates } from "./file.ts";

// A production calendar: <calendar year="2026"> lists the days that differ from Monday to Friday.

const named = (element: Element, name: string): boolean => element.name.toLowerCase() === name;

const descendants = (element: Element): Element[] =>
  element.elements().flatMap((child) => [child, ...descendants(child)]);

function expected(element: Element, form: Text, got: string | undefined): BadLine {
  const value = clip(got ?? "");
  return new BadLine(
    element.line,
    text(`Expected ${form.en}, got "${value}".`, `Ожидается ${form.ru}, получено «${value}».`),
  );
}

async function elementsOf(file: string, content: string): Promise<Element[]> {
  const reading = new Reading(file, "workflow-xml");
  let elements: Element[] = [];
  await reading.attempt(() => {
    const root = parseRoot(content, reading);
    elements = [root, ...descendants(root)];
  });
  const [problem] = reading.errors;
  if (problem) throw new BadLine(problem.line, problem.text);
  return elements;
}

/** Gives every day of the file's year, since the file is the whole truth for it. */
export async function readProduction(file: string, content: string): Promise<FileDates> {
  const [root, ...elements] = (await elementsOf(file, content)) as [Element, ...Element[]];
  if (!named(root, "calendar")) throw expected(root, text("<calendar>", "<calendar>"), `<${root.name}>`);
  const year = Number(/^[12]\d{3}$/.exec(root.attribute("year") ?? "")?.[0]);
  if (!(year >= 1970))
    throw expected(root, text('a year, as in year="2027"', 'год вида year="2027"'), root.attribute("year"));

  const holidays = elements.filter((each) => named(each, "holiday"));
  const titles = new Map(holidays.map((each) => [each.attribute("id"), clip(each.attribute("title") ?? "", 100)]));
  const listed = new Map<number, Text | null>();
  for (const element of elements) {
    if (["days", "holidays", "holiday"].some((name) => named(element, name))) continue;
    if (!named(element, "day")) throw expected(element, text("<day>", "<day>"), `<${element.name}>`);
    const [date, type] = [element.attribute("d"), element.attribute("t")];
    const [, month, number] = /^(\d\d)\.(\d\d)$/.exec(date ?? "") ?? [];
    const day = dayOf(year, Number(month), Number(number));
    if (day === null)
      throw expected(element, text(`a date of ${year}, as in d="MM.DD"`, `дата ${year} года вида d="ММ.ДД"`), date);
    if (!/^[123]$/.test(type ?? "")) throw expected(element, text("t to be 1, 2 or 3", "t, равное 1, 2 или 3"), type);
    if (listed.has(day))
      throw new BadLine(element.line, text(`${date} is listed twice.`, `Дата ${date} указана дважды.`));
    const title = titles.get(element.attribute("h") ?? "");
    listed.set(day, type !== "1" ? null : title ? text(title, title) : DAY_OFF);
  }
  if (listed.size === 0) throw new BadLine(root.line, text("It lists no <day>.", "В файле нет ни одного <day>."));

  const days = new Map<number, Text | null>();
  for (let day = newYear(year); day < newYear(year + 1); day++) days.set(day, weekdayOf(day) > 5 ? WEEKEND : null);
  return { days: new Map([...days, ...listed]), years: [year], endless: false, warnings: [] };
}
