// Builds dist/ from nothing: the server, the library as CommonJS, the schema for editors, and the console.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, writeFileSync } from "node:fs";

const run = (...command) => execFileSync("npx", ["--no", "--", ...command], { stdio: "inherit" });

rmSync("dist", { recursive: true, force: true });
// Types are left to `npm run check`, which more than halves this step.
run("tsc", "--noCheck");
chmodSync("dist/cli/main.js", 0o755);
await import("./build-commonjs.mjs");
run("vite", "build", "console", "--logLevel", "warn");
// Written last, so that it also marks a finished build.
const { fileJsonSchema } = await import("../dist/formats/index.js");
writeFileSync("dist/tickwell.schema.json", `${JSON.stringify(fileJsonSchema(), null, 2)}\n`);
