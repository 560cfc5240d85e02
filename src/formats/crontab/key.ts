import { basename } from "node:path";
import { sha256 } from "../../model/sha256.ts";
import { slug, uniqueNames } from "../reading.ts";

export const hashOf = (value: string): string => sha256(value).slice(0, 6);

/** What the keys of a file's lines begin with. */
export const stemOf = (file: string): string =>
  slug(basename(file).replace(/\.((system-)?crontab|cron|txt)$/i, "")) || "cron";

/**
 * Makes the keys of one file's lines. A key depends on the file's name and the command alone, so history survives a
 * change of time and the coming and going of other lines.
 */
export function keyMaker(file: string): (command: string) => string {
  const stem = stemOf(file);
  const unique = uniqueNames("-");
  return (command) => {
    const words = command.split(/\s+/);
    // A bare path is its own name. Anything longer is told apart by a hash.
    const path = /^[\p{L}\p{N}_./-]{1,48}$/u.test(command)
      ? slug(command.replace(/^(\.|\/usr(\/local)?)?\/s?bin\//, ""))
      : "";
    const parts = /\p{L}/u.test(path) ? [path] : [programs(command), hashOf(words.join(" "))];
    return unique([stem, ...parts].filter(Boolean).join("-"));
  };
}

/** Only programs and scripts are named: arguments may hold passwords, and more people see a key than its command. */
function programs(command: string): string {
  const parts = command.slice(0, 1000).split(/&&|\|\||;/);
  const main = parts.find((part) => !/^[\s({]*(cd|test|\[|command|sleep|\.|source|export|if|umask)\s/.test(part));
  const words = (main ?? "").replace(/\w+=("[^"]*"|'[^']*'|\S*)/g, "").split(/[|<>%"']/)[0] ?? "";
  const [program = "", ...rest] = words.replace(/^[\s({]*(then\s+)?/, "").split(/\s+/);
  const scripts = rest.filter((word) => /^(~|\.\.?)?\/[\w./-]+$|^\w[\w./-]*\.(sh|py|php|js|rb|pl)$/.test(word));
  return slug([program, ...scripts.slice(0, 2)].map((word) => basename(word)).join(" "));
}
