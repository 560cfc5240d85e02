// Installs and builds whatever is missing or out of date, so that `npm start`, `npm test` and `npm pack` work in a bare
// clone. It is also the `prepare` script: `npm ci` below runs it again, that run builds, and this one finds nothing to do.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const changed = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const newestIn = (folder) =>
  Math.max(...["", ...readdirSync(folder, { recursive: true })].map((name) => changed(join(folder, name))));

function npm(why, ...args) {
  console.error(why);
  // Standard output belongs to the command that asked, such as `npm pack --json`, and so does its `--dry-run`.
  const { status } = spawnSync("npm", [...args, "--no-dry-run"], { stdio: ["inherit", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

if (changed("node_modules/.package-lock.json") < changed("package-lock.json"))
  npm("Installing dependencies. SQLite may compile for a minute or two.", "ci", "--include=dev");
if (changed("dist/tickwell.schema.json") < Math.max(newestIn("src"), newestIn("console"), changed("package-lock.json")))
  npm("Building.", "run", "build");
