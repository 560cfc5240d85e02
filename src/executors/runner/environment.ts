import { readFileSync } from "node:fs";
import type { Environment } from "./protocol.ts";

/** What cron reads through pam_env. The later file wins. */
const SYSTEM_FILES = ["/etc/environment", "/etc/default/locale"];
const LOCALE = /^(LANG|LANGUAGE|LC_[A-Z_]+)$/;
const ASSIGNMENT = /^(?:export\s+)?(\w+)=(?:"([^"]*)"|'([^']*)'|([^#]*))/;

function readVariables(path: string): Environment {
  let source: string;
  try {
    source = readFileSync(path, "utf8");
  } catch {
    // Cron too goes on without a file that is missing or closed to it.
    return {};
  }
  const variables: Environment = {};
  for (const line of source.replace(/\\\r?\n/g, "").split(/[\r\n\0]/)) {
    const [, name, double, single, bare = ""] = ASSIGNMENT.exec(line.trim()) ?? [];
    if (name && !name.startsWith("TICKWELL_")) variables[name] = double ?? single ?? bare.trimEnd();
  }
  return variables;
}

/** What cron gives a job, before the user's name and home. As in cron, the system's files can't change PATH. */
export function cronEnvironment(server: Environment, files: string[] = SYSTEM_FILES): Environment {
  const locale = Object.fromEntries(Object.entries(server).filter(([name]) => LOCALE.test(name)));
  return Object.assign(locale, ...files.map(readVariables), { SHELL: "/bin/sh", PATH: "/usr/bin:/bin" });
}

export const shellCanHold = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name);

/**
 * Wraps a command so that it alone gets `env`, and the programs that start it don't. They would drop a name such as
 * `a.b`, and while they are still root they must not obey another user's LD_PRELOAD. The values travel in variables
 * with harmless names, since anyone can read a process's arguments.
 */
export function withSealedEnvironment(argv: string[], env: Environment): { argv: string[]; env: Environment } {
  const carriers = Object.entries(env).map(([name, value], index) => [`V${index}`, `${name}=${value}`] as const);
  const unpack = `-i -- ${carriers.map(([carrier]) => `\${${carrier}}`).join(" ")}`;
  // `env` would take a program with "=" in its path for one more variable.
  const program = argv[0]?.includes("=") ? ["/usr/bin/nice", "-n0", ...argv] : argv;
  return { argv: ["/usr/bin/env", "-S", unpack, ...program], env: Object.fromEntries(carriers) };
}
