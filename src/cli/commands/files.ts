import { createWriteStream } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import type { RunFiles } from "../../model/views/output.ts";
import { get, pathOf, send } from "../client.ts";
import { define, JSON_FLAG, type Json, positiveNumber } from "../define.ts";
import { badUsage, CliError } from "../error.ts";
import { say } from "../language.ts";
import { size } from "../show/words.ts";
import { printTable } from "../terminal/table.ts";
import { answer, print, remark } from "../terminal/terminal.ts";
import { latestRunOf } from "./logs.ts";

type Flags = Json & { attempt?: number; out?: string };

export function filesCommand(program: Command): void {
  define(program, "files <schedule|run> [name]", "List the files that a run made, or download them", [
    "files report",
    "files 42 sales.csv > sales.csv",
    "files 42 --out reports",
  ])
    .option("-o, --out <folder>", "save the file, or all of them, in this folder")
    .option("--attempt <n>", "of this attempt (default: the latest)", positiveNumber)
    .option(...JSON_FLAG)
    .action(files);
}

async function files(run: string, name: string | undefined, flags: Flags): Promise<void> {
  const { attempt, out } = flags;
  const path = `${pathOf("runs", await latestRunOf(run))}/files`;
  const download = (file: string) => send("GET", pathOf(path.slice(1), file), { attempt });
  if (name !== undefined && out === undefined) {
    if (!process.stdout.isTTY) return pipeline(await download(name), process.stdout, { end: false }).catch(brokenOff);
    throw badUsage(
      say("Send the file to a pipe, or save it with --out .", "Направьте файл в канал или сохраните его: --out ."),
    );
  }
  const found = await get<RunFiles>(path, { attempt });
  if (out === undefined || (found.items.length === 0 && name === undefined)) return answer(flags, found, list);

  await mkdir(out, { recursive: true });
  const saved: string[] = [];
  // A file that is withheld comes last, so that its refusal leaves all the others saved.
  const all = found.items.toSorted((a, b) => Number(a.withheld ?? 0) - Number(b.withheld ?? 0));
  for (const file of name === undefined ? all.map((each) => each.name) : [name]) {
    const target = join(out, basename(file));
    // A download that breaks off must not replace a whole file.
    const partial = join(out, `.tickwell-${process.pid}.part`);
    try {
      await pipeline(await download(file), createWriteStream(partial)).catch(brokenOff);
      await rename(partial, target);
    } finally {
      await rm(partial, { force: true });
    }
    saved.push(target);
  }
  answer(flags, { saved }, () => print(saved.join("\n")));
}

function brokenOff({ message }: Error): never {
  throw new CliError(say(`The download broke off: ${message}.`, `Загрузка прервалась: ${message}.`));
}

function list({ items, removed }: RunFiles): void {
  if (removed)
    remark(
      say(
        "Its files were removed to stay within storage_limit.",
        "Его файлы удалены, чтобы уложиться в storage_limit.",
      ),
    );
  else if (items.length === 0)
    remark(say("It left no files in $TICKWELL_FILES.", "Он не оставил файлов в $TICKWELL_FILES."));
  printTable(items, [
    { title: say("FILE", "ФАЙЛ"), cell: (file) => file.name },
    { title: say("SIZE", "РАЗМЕР"), cell: (file) => size(file.size) ?? "0" },
  ]);
}
