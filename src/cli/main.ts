#!/usr/bin/env node
import { report } from "./failure.ts";
import { buildProgram } from "./program.ts";

// `tickwell list | head` is no failure. A server looks after its own output.
if (!process.argv.includes("serve"))
  for (const stream of [process.stdout, process.stderr])
    stream.on("error", (error) => process.exit(error.code === "EPIPE" ? undefined : report(error)));

try {
  await (await buildProgram()).parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
