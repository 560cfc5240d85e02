// Runs the `check:` scripts of package.json side by side, and prints what each said when it ends.
import { exec } from "node:child_process";
import { readFileSync } from "node:fs";

const { scripts } = JSON.parse(readFileSync("package.json", "utf8"));

for (const [name, command] of Object.entries(scripts).filter(([name]) => name.startsWith("check:")))
  exec(command, { maxBuffer: Number.POSITIVE_INFINITY }, (error, stdout, stderr) => {
    console.log(`${name} ${error ? "failed" : "passed"}\n${stdout}${stderr}`.trimEnd());
    if (error) process.exitCode = 1;
  });
