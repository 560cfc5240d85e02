import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { now, range, until } from "../measure.ts";
import { startServer } from "../server.ts";
import type { Setup } from "../systems/system.ts";

type Server = Awaited<ReturnType<typeof startServer>>;

/** The first `changed` of the schedules have another time. None is due while this runs. */
function fileOf(count: number, changed = 0): string {
  const month = ((new Date().getUTCMonth() + 6) % 12) + 1;
  const line = (index: number): string =>
    `  job-${index}: { cron: "${index % 60} ${index < changed ? 4 : 3} ${(index % 28) + 1} ${month} *", command: "./report ${index}" }\n`;
  return `name: bench\nsettings: { timezone: Europe/Berlin }\nschedules:\n${range(count).map(line).join("")}`;
}

/** Adds a schedule that ticks each second. Gives a way to time some work, with the latest of those ticks meanwhile. */
async function watchTicks({ request }: Server) {
  await request("/api/v1/schedules", { key: "probe", every: "1s", command: "true", overlap_policy: "allow" });
  await sleep(3000);
  return async (name: string, work: () => Promise<unknown>): Promise<Record<string, number>> => {
    const began = now();
    await work();
    const seconds = (now() - began) / 1000;
    await sleep(2000);
    const { items } = JSON.parse(await request("/api/v1/runs?schedule_id=probe&limit=1000"));
    const lateness = items
      .filter(({ due_at, started_at }) => started_at && Date.parse(due_at) >= began)
      .map(({ due_at, started_at }) => Date.parse(started_at) - Date.parse(due_at));
    return { [`${name}_seconds`]: seconds, [`${name}_latest_ms`]: Math.max(...lateness) };
  };
}

/** `tickwell diff` and `apply` from start to exit, on a server that keeps time. */
export async function apply({ database, count }: Setup) {
  const server = await startServer(database);
  const timed = await watchTicks(server);
  const command = (exit: number, ...args: string[]) =>
    new Promise((resolve, reject) => {
      const options = { env: server.env, maxBuffer: 2 ** 28 };
      execFile(process.execPath, [server.main, ...args, "set.yaml"], options, (error) =>
        (error?.code ?? 0) === exit ? resolve(null) : reject(error ?? new Error(`${args} found no differences.`)),
      );
    });
  writeFileSync("set.yaml", fileOf(count));
  const figures = [await timed("create", () => command(0, "apply", "--yes"))];
  writeFileSync("set.yaml", fileOf(count, 1));
  figures.push(await timed("diff_one", () => command(1, "diff")));
  writeFileSync("set.yaml", fileOf(count, count));
  figures.push(await timed("diff_all", () => command(1, "diff")));
  figures.push(await timed("change_all", () => command(0, "apply", "--yes")));
  await server.stop();
  return Object.assign({}, ...figures);
}

/** A served file in which one schedule changes and then all, and an export of it. */
export async function reload({ database, count }: Setup) {
  writeFileSync("tickwell.yaml", fileOf(count));
  const server = await startServer(database);
  const timed = await watchTicks(server);
  const change = (changed: number): Promise<void> => {
    writeFileSync("tickwell.yaml", fileOf(count, changed));
    const last = `/api/v1/schedules/job-${changed - 1}`;
    return until(async () => JSON.parse(await server.request(last)).version > 1, 200);
  };
  const figures = [
    await timed("change_one", () => change(1)),
    await timed("change_all", () => change(count)),
    await timed("export", () => server.request("/api/v1/export")),
  ];
  await server.stop();
  return Object.assign({}, ...figures);
}
