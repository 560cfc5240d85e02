import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import Slugger from "github-slugger";
import { load } from "js-yaml";
import { parse } from "shell-quote";
import { expect, test } from "vitest";
import { buildProgram } from "../../src/cli/program.ts";
import { readFiles } from "../../src/formats/index.ts";
import { scratch } from "../support/databases.ts";
import { blocksOf, PAGES, ROOT, tokensOf } from "../support/markdown.ts";
import { START } from "../support/scheduler.ts";
import { writeFiles } from "../support/server.ts";

// `serve` and `agent` have their settings as flags only when the process was asked for them.
process.argv.push("serve", "agent");

/** What the command line says against these words, with every action taken out. */
async function complaintAbout(words: string[]) {
  const program = await buildProgram();
  const disarm = (command) => {
    command.configureOutput({ writeOut() {}, writeErr() {} });
    if (command.commands.length === 0) command.action(() => {});
    command.commands.forEach(disarm);
  };
  disarm(program);
  return program.parseAsync(words, { from: "user" }).then(
    () => null,
    (error) => (error.exitCode === 0 ? null : error),
  );
}

/** The words of each call in a shell line, also after `&&`, `sudo` or `docker exec`. */
function callsIn(line: string): string[][] {
  const commands: string[][] = [[]];
  for (const word of parse(line, (name) => `$${name}`))
    if (typeof word === "string") commands.at(-1).push(word);
    else if (word.op === "glob") commands.at(-1).push(word.pattern);
    else commands.push([]);
  const prefix = /^(\$ |\w+=\S* |sudo (-u \S+ )?|npx (-\S+ |\S+\.tgz )*|docker (compose )?exec \S+ )*(?=tickwell )/;
  return commands.flatMap((words) => {
    const before = prefix.exec(words.join(" "))?.[0];
    return before === undefined ? [] : [words.slice(before.split(" ").length)];
  });
}

/** Prose may leave out an argument, or put a placeholder in capitals for it. */
const UNFINISHED = /missing|not specified|outputHelp|argument '[A-Z]+' is invalid/;

async function badCalls(lines: string[], excused?: RegExp) {
  const bad: string[] = [];
  for (const words of lines.filter((line) => line.includes("tickwell ")).flatMap(callsIn)) {
    if (words[0] === "COMMAND") continue;
    const complaint = await complaintAbout(words);
    if (complaint && !excused?.test(complaint.message)) bad.push(`${words.join(" ")}: ${complaint.message}`);
  }
  return bad;
}

test("a wrong command, flag or argument would be noticed", async () => {
  const lines = ["$ tickwell lst", "A=1 tickwell serve --prot 1", "cd x && sudo -u me tickwell why", "tickwell list"];
  expect(await badCalls(lines)).toHaveLength(3);
});

test("--missed may come before the schedule, with a choice or without", async () => {
  const lines = [
    "--missed payroll",
    "--missed all payroll",
    "--missed payroll --wait",
    "payroll --missed",
    "payroll --missed some",
  ];
  expect(await badCalls(lines.map((line) => `tickwell run ${line}`))).toEqual([expect.stringContaining("latest, all")]);
});

test.each(PAGES)("every command in %s is valid", async (page) => {
  const blocks = blocksOf(page, "sh", "bash", "console", "");
  const spans = tokensOf(page).flatMap((token) => (token.type === "codespan" ? [token.text] : []));
  expect(await badCalls(blocks.flatMap((block) => block.replaceAll("\\\n", "").split("\n")))).toEqual([]);
  expect(await badCalls(spans, UNFINISHED)).toEqual([]);
});

test.each(PAGES)("every link in %s leads somewhere", (page) => {
  const anchorsOf = (target: string) => {
    const slugger = new Slugger();
    return tokensOf(target).flatMap((token) => (token.type === "heading" ? [slugger.slug(token.text)] : []));
  };
  const broken = tokensOf(page)
    .flatMap((token) => (token.type === "link" || token.type === "image" ? [token.href] : []))
    .filter((href) => !URL.canParse(href))
    .filter((href) => {
      const [path, anchor] = decodeURI(href).split("#");
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
    });
  expect(broken).toEqual([]);
});

const FILES = { yaml: "tickwell.yaml", properties: "bgerp.properties", xml: "workflow.xml" };
/** What the examples include. */
const NEIGHBOURS = { "legacy.crontab": "0 3 * * * true\n", "jobs.txt": "0 4 * * * root true\n" };

const examples = PAGES.flatMap((page) =>
  Object.entries(FILES).flatMap(([language, file]) =>
    blocksOf(page, language).map((content, index) => ({ page, file, number: index + 1, content })),
  ),
);

test.each(examples)("$file number $number in $page is read without an error", async ({ file, content }) => {
  // A block that begins with a timing shows the fields of one schedule.
  const whole = /^(kind|cron|every):/.test(content)
    ? JSON.stringify({ schedules: { example: { command: "true", ...load(content) } } })
    : content;
  const folder = writeFiles(scratch(), { ...NEIGHBOURS, [file]: whole });
  const { errors } = await readFiles([join(folder, file)], { timezone: "UTC", now: Date.parse(START) });
  expect(errors).toEqual([]);
});
