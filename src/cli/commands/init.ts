import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import { hostZone } from "../../timing/zones/zones.ts";
import { define } from "../define.ts";
import { say } from "../language.ts";
import { shellWord } from "../show/words.ts";
import { print, remark } from "../terminal/terminal.ts";

const configuration = (
  zone: string,
): string => `# \`tickwell serve\` runs this file, and applies it again whenever it changes.
# \`tickwell check\` shows what it means without running anything.

settings:
  timezone: ${zone}

schedules:
  # A script: scripts/hello.ts has the id "hello".
  hello:
    every: 1m
    script_id: hello
    params: { name: world }

  # A shell command. It runs in this folder.
  disk-space:
    cron: "0 9 * * 1-5"
    command: df -h .
`;

const SCRIPT = `// Every module or executable in this folder is a script that schedules can run.
// What it prints is the run's log, what it returns is the result, and throwing fails the run.

export default async function hello({ params }: { params: { name?: string } }) {
  const name = params.name ?? "world";
  console.log(\`Hello, \${name}!\`);
  return { greeted: name };
}
`;

export function initCommand(program: Command): void {
  define(program, "init [folder]", "Write a working tickwell.yaml and scripts/", ["init", "init jobs"]).action(init);
}

function init(folder = "."): void {
  const files = { "tickwell.yaml": configuration(hostZone()), "scripts/hello.ts": SCRIPT };
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    if (existsSync(path)) {
      print(say(`Kept ${path}, which was already there.`, `${path} уже есть и оставлен как был.`));
      continue;
    }
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { flag: "wx" });
    print(say(`Created ${path}.`, `Создан ${path}.`), "green");
  }
  const command = `${folder === "." ? "" : `cd ${shellWord(folder)} && `}tickwell serve`;
  remark(say(`Start it with \`${command}\`.`, `Запуск: \`${command}\`.`));
}
