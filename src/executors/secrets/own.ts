import { accessSync, constants, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { SECRET_NAME } from "../../model/scripts/expressions.ts";

export const SECRET_PREFIX = "TICKWELL_SECRET_";

function isReadableFile(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return !statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** A folder that is not mounted yet holds nothing. */
function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder).filter((name) => SECRET_NAME.test(name) && isReadableFile(join(folder, name)));
  } catch {
    return [];
  }
}

/** The names of the secrets that this process can read from its variables and its folder, sorted. */
export function ownSecretNames(folder: string | undefined): string[] {
  const variables = Object.keys(process.env).filter((name) => name.startsWith(SECRET_PREFIX));
  const names = [...variables.map((name) => name.slice(SECRET_PREFIX.length)), ...(folder ? filesIn(folder) : [])];
  return [...new Set(names)].sort();
}
