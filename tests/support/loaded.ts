const PROGRAM = `import { readFileSync } from "node:fs";
  import { createRequire } from "node:module";
  process.once("beforeExit", () => {
    const files = Object.keys(createRequire(process.execPath).cache);
    const sources = files.flatMap((file) => readFileSync(file, "utf8").match(/(?<=^\\/\\/ ).*/gm) ?? []);
    console.error([...files, ...sources, ...process.moduleLoadList].join("\\n"));
  });`;

/** With these NODE_OPTIONS a process ends by listing, on standard error, the sources of all that it has loaded. */
export const LIST_SOURCES = `--import=data:text/javascript,${encodeURIComponent(PROGRAM)}`;
