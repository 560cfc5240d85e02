import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { buildProgram } from "../../src/cli/program.ts";
import { program } from "../support/debian.ts";
import { MAIN, writeFiles } from "../support/server.ts";
import { cliAt, sharedServer } from "./support.ts";

const ADVANCED = / team |--team|agent|calendar|secret|freeze|instance|oidc|lease/i;

test("help leaves out what is advanced, and says where it is", async () => {
  const cli = cliAt();
  for (const words of [[], ["serve"], ["add"]]) {
    const short = await cli.out(...words, "--help");
    expect(short).not.toMatch(ADVANCED);
    expect(short).toContain(["tickwell help", ...words, "--all"].join(" "));
  }
  const whole = await cli.out("help", "--all");
  for (const command of (await buildProgram()).commands) expect(whole).toContain(`\n  ${command.name()} `);
  expect(await cli.out("help", "token", "create")).toContain("--permissions");
  expect(await cli.badUsage("help", "nothing")).toContain('There is no command "nothing"');
  expect(await cli.badUsage("calender")).toContain("Did you mean calendar?");
});

const served = sharedServer({
  "tickwell.yaml": `schedules:
  backup: { kind: manual, command: "true" }
  "db:vacuum": { kind: manual, command: "true" }
  "back up; date": { kind: manual, command: "true" }
`,
});

test("Tab completes commands, flags, choices, keys and files in bash", async () => {
  const { cli } = await served();
  writeFiles(cli.folder, {
    "bin/tickwell": `#!/bin/sh\nexec "${process.execPath}" "${MAIN}" "$@"\n`,
    "jobs.crontab": "",
    // The alias prints each line as Tab has completed it.
    rc: 'eval "$(tickwell completion bash)"\nalias tickwell="echo got:"\nPS1="ready> "\n',
  });
  const bash = `${program("bash", "bash")} --noprofile --rcfile rc -i`;
  const { child, seen, ended } = cli.inTerminal(bash, { PATH: `${join(cli.folder, "bin")}:${process.env.PATH}` });
  await vi.waitFor(() => expect(seen.out).toContain("ready> "), 30_000);

  const lines = {
    "cale\tsh\t": "calendar show",
    "serve --lease-s\t": "serve --lease-seconds",
    "add x --missed l\t": "add x --missed last",
    "why --lang ru ba\t": "why --lang ru backup",
    "logs db:v\t": "logs db:vacuum",
    "check jo\t": "check jobs.crontab",
  };
  child.stdin.write(
    `${Object.keys(lines)
      .map((line) => `tickwell ${line}\n`)
      .join("")}exit\n`,
  );
  const completed = (await ended).out.match(/(?<=got: ).*/g);
  expect(completed).toEqual(Object.values(lines));
});

test("with no server, keys are not offered and nothing is said", async () => {
  expect(await cliAt().exits(0, ["completion", "bash", "--", "why", ""])).toMatchObject({ out: "", err: "" });
});
