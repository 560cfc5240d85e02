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

/** Takes programs' names and their Debian packages. Root installs those that are missing; anyone else is told how. */
export function install(packages: Record<string, string>): void {
  const missing = Object.keys(packages).filter((name) => !find(name));
  if (missing.length === 0) return;
  const wanted = missing.map((name) => packages[name]);
  if (!isRoot)
    throw new Error(`Missing: ${missing.join(", ")}. Install with: sudo apt-get install ${wanted.join(" ")}`);
  console.log(`Installing ${wanted.join(", ")}…`);
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  const options = { env, stdio: "pipe", maxBuffer: 1e8 } as const;
  execFileSync("apt-get", ["update"], options);
  execFileSync("apt-get", ["install", "-y", "--no-install-recommends", ...wanted], options);
}

/** The path of a program, which is installed if need be. */
export function program(name: string, debianPackage: string): string {
  install({ [name]: debianPackage });
  const found = find(name);
  if (!found) throw new Error(`${debianPackage} did not provide ${name}`);
  return found;
}

/** Spawn options for a database server, which refuses to run as root. */
export function runAs(user: string): { uid?: number; gid?: number } {
  const id = (flag: string): number => Number(execFileSync("id", [flag, user]));
  return isRoot ? { uid: id("-u"), gid: id("-g") } : {};
}
