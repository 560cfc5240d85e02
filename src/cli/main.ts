#!/usr/bin/env node
import { report } from "./error.ts";
import { buildProgram } from "./program.ts";
import { onLostOutput } from "./terminal/terminal.ts";

// `tickwell list | head` is no failure.
onLostOutput((error) => process.exit(error.code === "EPIPE" ? undefined : report(error)));

buildProgram()
  .then((program) => program.parseAsync())
  .catch((error) => {
    process.exitCode = report(error);
  });
