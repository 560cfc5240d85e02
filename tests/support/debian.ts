import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";

export const isRoot = process.getuid?.() === 0;

function find(name: string): string | undefined {
  const versions = existsSync("/usr/lib/postgresql") ? readdirSync("/usr/lib/postgresql").sort().reverse() : [];
  const folders = [
    ...versions.map((version) => `/usr/lib/postgresql/${version}/bin`),
    ...(process.env.PATH ?? "").split(delimiter),
    "/usr/sbin",
  ];
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

/** The path of a program. Root installs its Debian package if need be; anyone else is told how. */
export function program(name: string, debianPackage: string): string {
  const found = find(name);
  if (found) return found;
  if (!isRoot) throw new Error(`${name} is missing. Install it with: sudo apt-get install ${debianPackage}`);
  console.log(`Installing ${debianPackage}…`);
  const options = { env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" }, stdio: "pipe" } as const;
  execFileSync("apt-get", ["update"], options);
  execFileSync("apt-get", ["install", "-y", "--no-install-recommends", debianPackage], options);
  const installed = find(name);
  if (!installed) throw new Error(`${debianPackage} did not provide ${name}`);
  return installed;
}

/** Spawn options for a database server, which refuses to run as root. */
export function runAs(user: string): { uid?: number; gid?: number } {
  const id = (flag: string): number => Number(execFileSync("id", [flag, user]));
  return isRoot ? { uid: id("-u"), gid: id("-g") } : {};
}
