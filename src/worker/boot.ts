import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { hostname } from "node:os";

/** Tells one boot of one host from every other, for `once_per_boot`. */
export interface Boot {
  host: string;
  id: string;
}

export function thisBoot(): Boot {
  const id =
    process.platform === "darwin"
      ? execFileSync("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"], { encoding: "utf8" })
      : readFileSync("/proc/sys/kernel/random/boot_id", "utf8");
  return { host: hostname(), id: id.trim() };
}
