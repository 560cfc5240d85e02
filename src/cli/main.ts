#!/usr/bin/env node
import { report } from "./failure.ts";
import { buildProgram } from "./program.ts";
import { onLostOutput } from "./terminal.ts";

// `tickwell list | head` is no failure.
onLostOutput((error) => process.exit(error.code === "EPIPE" ? undefined : report(error)));

try {
  await (await buildProgram()).parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
