import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Postgres } from "../support/postgres.ts";
import type { startWire } from "../support/wire.ts";
import { eventually, LEASE_SECONDS, type Node, processesMarked } from "./node.ts";

export interface Stage {
  node: Node;
  /** Two numbers in [0, 1), drawn from the seed before the fault begins. */
  luck: [number, number];
  postgres: Postgres;
  wire: Awaited<ReturnType<typeof startWire>>;
  /** Reports how long a killed server's processes outlived it, or null if they still do. */
  outlived(ms: number | null): void;
}

async function killServer({ node, luck, outlived }: Stage, replaceable: boolean): Promise<void> {
  await node.stop("SIGKILL");
  const killed = performance.now();
  const gone = await eventually(() => processesMarked(node.mark).length === 0, 20_000);
  outlived(gone ? performance.now() - killed : null);
  if (replaceable && luck[0] < 0.5) node.generation++;
  await sleep(luck[1] * 1500);
  await node.start();
}

const anywhere = (cluster: boolean): Record<string, (stage: Stage) => Promise<unknown>> => ({
  "kill -9 server": (stage) => killServer(stage, cluster),
  "kill -9 runner": async ({ node }) => node.killRunner(),
  "kill -9 both": (stage) => {
    stage.node.killRunner();
    return killServer(stage, cluster);
  },
  SIGTERM: ({ node }) => node.stop("SIGTERM").then(() => node.start()),
  async SIGSTOP({ node, luck }) {
    node.child.kill("SIGSTOP");
    await sleep((LEASE_SECONDS + 1 + luck[0] * 3) * 1000);
    node.child.kill("SIGCONT");
  },
});

export const FAULTS = {
  postgres: {
    ...anywhere(true),
    async "PostgreSQL crash"({ postgres, luck }) {
      await postgres.crash();
      await sleep(luck[0] ** 3 * (LEASE_SECONDS + 2) * 1000);
      await postgres.start();
    },
    "PostgreSQL failover": ({ postgres, luck }) => postgres.failOver(500 + luck[0] * 4500),
    "cut at commit"({ wire, luck }) {
      const statement = luck[0] < 0.6 ? "update tickwell.cursors" : "insert into tickwell.runs";
      return Promise.race([wire.cutCommit(statement, luck[1] < 0.7), sleep(3000)]);
    },
    async "skewed clock"({ node, luck }) {
      node.skew_ms = Math.round((luck[0] - 0.5) * 2 * 3_600_000 ** luck[1]);
      await node.stop("SIGTERM");
      await node.start();
    },
  },
  sqlite: {
    ...anywhere(false),
    // With a file size limit of nothing every write fails, and unlike filling a real disk it needs no privilege.
    async "full disk"({ node, luck }) {
      const limit = (size: string) => execFileSync("prlimit", [`--pid=${node.child.pid}`, `--fsize=${size}:`]);
      limit("0");
      await sleep(500 + luck[0] * 4000);
      limit("unlimited");
    },
  },
} satisfies Record<string, Record<string, (stage: Stage) => Promise<unknown>>>;
