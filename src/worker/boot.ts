import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { hostname } from "node:os";

/** Tells one boot of one host from every other, for `once_per_boot`. */
export interface Boot {
  host: string;
  id: string;
  /** When cron ran this boot's `@reboot` jobs, if it did. */
  cron_at?: number;
}

/** Debian's cron and cronie make one of these as they run their `@reboot` jobs. */
const CRON_MARKS = ["/run/crond.reboot", "/run/cron.reboot"];

export function thisBoot(): Boot {
  const id =
    process.platform === "darwin"
      ? execFileSync("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"], { encoding: "utf8" })
      : readFileSync("/proc/sys/kernel/random/boot_id", "utf8");
  const mark = CRON_MARKS.map((path) => statSync(path, { throwIfNoEntry: false })).find(Boolean);
  return { host: hostname(), id: id.trim(), cron_at: mark && Math.floor(mark.mtimeMs) };
}
