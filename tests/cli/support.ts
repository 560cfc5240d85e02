import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished } from "vitest";
import { shellWord } from "../../src/cli/show/words.ts";
import { scratch } from "../support/databases.ts";
import { program } from "../support/debian.ts";
import { MAIN, type Server, startServer, writeFiles } from "../support/server.ts";

type Env = Record<string, string | undefined>;

/** The command line of a user who stands in `folder`. Without `env` they have no server. */
export function cliAt(folder = scratch(), env: Env = { HOME: folder }) {
  function launch(file: string, args: string[], more: Env = {}) {
    const child = spawn(file, args, { cwd: folder, env: { PATH: process.env.PATH, TZ: "UTC", ...env, ...more } });
    const seen = { out: "", err: "" };
    child.stdout.setEncoding("utf8").on("data", (chunk) => Object.assign(seen, { out: seen.out + chunk }));
    child.stderr.setEncoding("utf8").on("data", (chunk) => Object.assign(seen, { err: seen.err + chunk }));
    child.stdin.on("error", () => {});
    onTestFinished(() => void child.kill("SIGKILL"));
    return { child, seen, ended: once(child, "close").then(([code]) => ({ code, ...seen })) };
  }
  const start = (...args: string[]) => launch(process.execPath, [MAIN, ...args]);

  /** Runs a command in a real pseudo-terminal of 60 columns. */
  function inTerminal(command: string, more: Env = {}) {
    const args = ["-qec", `stty cols 60; exec ${command}`, "/dev/null"];
    return launch(program("script", "bsdutils"), args, { TERM: "xterm", NO_COLOR: "", ...more });
  }

  /** Gives what it printed, and fails the test unless it exits with `code`. */
  async function exits(code: number, args: string[], input = "") {
    const { child, ended } = start(...args);
    child.stdin.end(input);
    const result = await ended;
    expect(result.code, `tickwell ${args.join(" ")}\n${result.err}`).toBe(code);
    expect(result.err).not.toMatch(/\n\s+at /);
    return result;
  }

  return {
    folder,
    start,
    exits,
    with: (more: Env) => cliAt(folder, { ...env, ...more }),
    out: async (...args: string[]) => (await exits(0, args)).out,
    json: async (command: string, ...args: string[]) =>
      JSON.parse((await exits(0, [...command.split(" "), "--json", ...args])).out),
    failure: async (...args: string[]) => (await exits(1, args)).err,
    badUsage: async (...args: string[]) => (await exits(2, args)).err,
    inTerminal,
    terminal: (args: string[], more: Env = {}) =>
      inTerminal([process.execPath, MAIN, ...args].map(shellWord).join(" "), more),
  };
}

/** One server for a whole file of tests, started by the first that asks. Each caller stands in a folder of its own. */
export function sharedServer(files: Record<string, string> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "tickwell-test-")));
  let started: Promise<Server> | undefined;
  afterAll(async () => {
    await (await started)?.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  return async () => {
    started ??= startServer({ folder: writeFiles(folder, files), shared: true });
    const server = await started;
    return { server, cli: cliAt(scratch(), server.env) };
  };
}

/** A timing that no test lives to see tick. */
export const LATER = ["--once", "2999-01-01 00:00"];
