import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Postgres } from "../support/postgres.ts";
import type { Relay } from "../support/relay.ts";
import type { startWire } from "../support/wire.ts";
import { eventually, LEASE_SECONDS, type Node, processesMarked } from "./node.ts";

export interface Stage {
  node: Node;
  /** Two numbers in [0, 1), drawn from the seed before the fault begins. */
  luck: [number, number];
  postgres: Postgres;
  wire: Awaited<ReturnType<typeof startWire>>;
  /** Reports how long a killed keeper's processes outlived it, or null if they still do. */
  outlived(ms: number | null): void;
  /** When each freeze of a process began and ended. */
  freezes: Freeze[];
}

export type Freeze = [from: number, to: number];

type Fault = (stage: Stage) => Promise<unknown>;

const pastTheLease = (luck: number): Promise<void> => sleep((LEASE_SECONDS + 1 + luck * 3) * 1000);

/** Its jobs go on. The next process takes them over or, on another data folder, leaves them to their lease. */
async function killServer({ node, luck }: Stage, replaceable: boolean): Promise<void> {
  await node.stop("SIGKILL");
  if (replaceable && luck[0] < 0.3) node.generation++;
  await sleep(luck[1] * 1500);
  await node.start();
}

async function killWithKeepers({ node, luck, outlived }: Stage): Promise<void> {
  await node.stop("SIGKILL");
  const killed = performance.now();
  // A keeper that was being started at that moment shows a little later.
  const gone = await eventually(() => {
    node.killKeepers();
    return processesMarked(node.mark).length === 0;
  }, 20_000);
  outlived(gone ? performance.now() - killed : null);
  await sleep(luck[1] * 1500);
  await node.start();
}

async function restart({ node }: Stage): Promise<void> {
  await node.stop("SIGTERM");
  await node.start();
}

async function freeze({ node, luck, freezes }: Stage): Promise<void> {
  const from = Date.now();
  node.child.kill("SIGSTOP");
  await pastTheLease(luck[0]);
  node.child.kill("SIGCONT");
  freezes.push([from, Date.now()]);
}

const relayOf = ({ setup }: Node): Relay => setup.agent?.relay as Relay;

/** Those whose names begin with "agent" befall one. None of them kills its keeper, so it never loses pinned work. */
const anywhere = (cluster: boolean): Record<string, Fault> => ({
  "kill -9 server": (stage) => killServer(stage, cluster),
  "kill -9 keeper or runner": async ({ node, luck }) => (luck[0] < 0.5 ? node.killKeepers() : node.killRunners()),
  "kill -9 server and keeper": killWithKeepers,
  SIGTERM: restart,
  SIGSTOP: freeze,
  async "agent restart"(stage) {
    if (stage.luck[0] < 0.5) return killServer(stage, false);
    stage.node.skew_ms = Math.round((stage.luck[1] - 0.5) * 7_200_000);
    await restart(stage);
  },
  async "agent partition"(stage) {
    const [relay, [how, long]] = [relayOf(stage.node), stage.luck];
    if (how > 0.75) return freeze(stage);
    if (how < 0.4) relay.cut();
    else relay.state = "silent";
    await (long < 0.25 ? sleep(2000) : pastTheLease(long));
    // What was swallowed is never answered.
    relay.cut();
    relay.state = "open";
  },
  async "agent's answers lost"({ node, luck }) {
    let answers = 0;
    relayOf(node).loses = () => answers++ % (luck[0] < 0.5 ? 2 : 3) === 0;
    await sleep(3000);
    relayOf(node).loses = () => false;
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
    async "program fault"(stage) {
      if (stage.luck[0] < 0.6) return killServer(stage, false);
      return stage.luck[0] < 0.8 ? freeze(stage) : restart(stage);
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
