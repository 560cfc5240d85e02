// Builds dist/ from nothing: the types, the code, the console, and the schema for editors.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve, sep } from "node:path";

const run = (program, ...args) =>
  execFileSync(process.execPath, [`node_modules/${program}`, ...args], { stdio: "inherit" });

/** Users need only the declarations that the package's entry points lead to. */
function dropUnreachableTypes() {
  const reached = new Set([resolve("dist/index.d.ts"), resolve("dist/testing.d.ts")]);
  for (const path of reached)
    for (const [, name, letter] of readFileSync(path, "utf8").matchAll(/(?:from |import\(?\s?)"(\.[^"]+)\.(c?)[jt]s"/g))
      reached.add(resolve(path, "..", `${name}.d.${letter}ts`));
  // Nothing else has been built yet, so whatever leads to none of them goes, folders too.
  for (const name of readdirSync("dist", { recursive: true })) {
    const path = resolve("dist", name);
    if (![...reached].some((kept) => kept === path || kept.startsWith(path + sep)))
      rmSync(path, { recursive: true, force: true });
  }
}

rmSync("dist", { recursive: true, force: true });
// Types are left to `npm run check`.
run("typescript-native/bin/tsc", "--noCheck", "--emitDeclarationOnly");
dropUnreachableTypes();
await import("./build-code.mjs");
run("vite/bin/vite.js", "build", "console", "--logLevel", "warn");
// Written last, so that it also marks a finished build.
const { fileJsonSchema } = await import("../dist/formats/index.js");
writeFileSync("dist/tickwell.schema.json", `${JSON.stringify(fileJsonSchema(), null, 2)}\n`);
