// Installs and builds whatever is missing or out of date, so that `npm start` and `npm test` work in a bare clone.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const changed = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const newestIn = (folder) =>
  Math.max(...readdirSync(folder, { recursive: true }).map((name) => changed(join(folder, name))));

function npm(why, ...args) {
  console.error(why);
  const { status } = spawnSync("npm", args, { stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

if (changed("node_modules/.package-lock.json") < changed("package-lock.json"))
  npm("Installing dependencies. SQLite may compile for a minute or two.", "ci", "--include=dev");
if (changed("dist/tickwell.schema.json") < Math.max(newestIn("src"), newestIn("console")))
  npm("Building.", "run", "build");
