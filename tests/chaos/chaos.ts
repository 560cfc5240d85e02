import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { createScheduler, type RunView } from "../../src/index.ts";
import { LIVE_STATUSES } from "../../src/model/runs/run.ts";
import { startNginx } from "../support/nginx.ts";
import { everyItem } from "../support/pages.ts";
import { startPgBouncer } from "../support/pgbouncer.ts";
import { freePort } from "../support/ports.ts";
import { startPostgres } from "../support/postgres.ts";
import { startRelay } from "../support/relay.ts";
import { startWire } from "../support/wire.ts";
import { type Account, check } from "./checker.ts";
import { FAULTS, type Freeze, type Stage } from "./faults.ts";
import { checkFlows, FIRST, flowWorkload, NEEDING, readFlowLedger } from "./flows.ts";
import { eventually, Node, processesMarked } from "./node.ts";
import { functionWorkload, readLedger, workload } from "./workload.ts";

export interface Options {
  engine: "postgres" | "sqlite";
  seed: number;
  schedules: number;
  /** Schedules of library functions, which two applications run. Only on PostgreSQL. */
  functions?: number;
  faults: number;
  /** Between the starts of two faults, at least. Faults on different instances overlap. */
  gap_ms: number;
  /** Safeguards to take out, to show that the checker notices. */
  broken?: ("fence" | "takeover")[];
  /** Deals only these faults. */
  only?: string[];
  report?(line: string): void;
}

export interface Result extends Account {
  faults: Record<string, number>;
  requests: number;
  /** Followers' runs that were checked. */
  followers: number;
  /** The longest that any process outlived its killed keeper. */
  outlived_ms: number;
  /** Logs, ledger and data; kept only if there is a violation. */
  folder: string;
}

const dice = (seed: number): (() => number) => {
  const numbers = fc.sample(fc.noBias(fc.nat(999_999)), { seed, numRuns: 100_000 });
  let index = 0;
  return () => numbers[index++ % numbers.length] / 1e6;
};

/** Real servers on a real database under a seeded sequence of faults, and then the reckoning. */
export async function chaos(options: Options): Promise<Result> {
  const [folder, run] = [mkdtempSync(join(tmpdir(), "tickwell-chaos-")), randomUUID()];
  const cleanups: (() => unknown)[] = [];
  try {
    const result = await play(options, folder, run, (cleanup) => cleanups.unshift(cleanup));
    if (result.violations.length === 0 || options.broken) cleanups.push(() => rmSync(folder, { recursive: true }));
    return result;
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

async function play(
  options: Options,
  folder: string,
  run: string,
  defer: (cleanup: () => unknown) => void,
): Promise<Result> {
  const violations: string[] = [];
  // Two instances reach the database through a wire that can be cut, and the third through PgBouncer as well.
  const postgres = options.engine === "postgres" ? await startPostgres() : undefined;
  if (postgres) defer(postgres.remove);
  const wire = postgres && (await startWire(postgres.url));
  if (wire) defer(wire.close);
  const bouncer = postgres && (await startPgBouncer(postgres.url));
  if (bouncer) defer(bouncer.close);
  const databases = wire && bouncer ? [wire.url, wire.url, bouncer.url] : [undefined];
  const database = postgres?.url ?? join(folder, "node0-0", "tickwell.db");

  const schedules = [...workload(folder, options.schedules), ...functionWorkload(wire ? (options.functions ?? 0) : 0)];
  const keys = schedules.map(({ key }) => key);
  const env = options.broken ? { CHAOS_BROKEN: String(options.broken) } : {};
  const nodes: Node[] = [];
  for (const each of databases)
    nodes.push(new Node(`node${nodes.length}`, { folder, run, port: await freePort(), database: each, env }));
  const agents: Node[] = [];
  const programs = (wire && options.functions ? ["program0", "program1"] : []).map(
    (name) => new Node(name, { folder, run, env, database: wire.url, program: true }),
  );
  defer(async () => {
    await Promise.all([...nodes, ...agents, ...programs].map((node) => node.child && node.stop("SIGKILL")));
    for (const { pid, command } of processesMarked(run))
      if (command.includes("keeper/main")) process.kill(pid, "SIGKILL");
  });
  await Promise.all(nodes.map((node) => node.start()));

  /** Asks whichever instance will answer. */
  const insist = async (path: string, method?: string, body?: object) => {
    let answer: Response | undefined;
    const accepted = async () => {
      for (const node of nodes) {
        answer = await node.fetch(`/api/v1${path}`, method, body).catch(() => undefined);
        if (answer?.ok || answer?.status === 409) return true;
      }
    };
    if (!(await eventually(accepted, 60_000))) throw new Error(`${path}: ${await answer?.text()}`);
    return answer?.json();
  };
  // Each agent has a link of its own to nginx, which deals its requests out among the servers.
  const nginx = await startNginx(nodes.map((node) => Number(node.setup.port)));
  defer(nginx.close);
  const { token } = await insist("/tokens", "POST", {
    name: "agents",
    agent: { instances: "agent*", labels: ["far"] },
  });
  for (const name of ["agent0", "agent1"]) {
    const relay = await startRelay(nginx.url);
    defer(relay.close);
    agents.push(new Node(name, { folder, run, env, agent: { relay, token } }));
  }
  await Promise.all([...agents, ...programs].map((each) => each.start()));
  await eventually(async () => (await insist("/instances")).items.filter((each) => each.agent).length === 2, 60_000);
  const flow = flowWorkload(folder);
  for (const schedule of [...schedules, ...flow]) await insist("/schedules", "POST", schedule);
  for (const key of [FIRST, NEEDING]) await insist(`/schedules/${key}`, "PATCH", { is_active: true });

  const people = meddle(nodes, keys, dice(options.seed + 1), violations);
  defer(people.stop);
  const faults: Record<string, number> = {};
  let outlived_ms = 0;
  const outlived = (ms: number | null) => {
    if (ms === null) violations.push("a process outlived its killed keeper");
    else outlived_ms = Math.max(outlived_ms, Math.round(ms));
  };
  const freezes: Freeze[] = [];
  await strike(options, { servers: nodes, agents, programs }, { postgres, wire, outlived, freezes } as Stage, faults);
  const { acknowledged, requests } = await people.stop();

  // Unaided, every schedule must tick again. Then, once they are paused, everything must come to an end.
  options.report?.("Waiting for every schedule to tick again.");
  for (const key of keys) await insist(`/schedules/${key}/resume`, "POST");
  const healed = new Date().toISOString();
  for (const key of keys)
    if (
      !(await eventually(
        async () => (await insist(`/runs?schedule_id=${key}&since=${healed}&limit=1`)).items.length,
        60_000,
      ))
    )
      violations.push(`silent: ${key}`);
  options.report?.("Waiting for every run to end.");
  for (const key of [...keys, FIRST, NEEDING]) await insist(`/schedules/${key}/pause`, "POST");
  // A person retries what failed in the flows, which brings skipped followers back.
  for (const { key } of flow.filter((each) => each.key !== NEEDING))
    await insist("/runs/retry", "POST", { schedule_id: key });
  const unfinished = async () => (await insist(`/runs?status=${LIVE_STATUSES}&limit=1000`)).items;
  for (const { id, schedule_key } of await unfinished())
    if (schedule_key === "job-1") await insist(`/runs/${id}/cancel`, "POST");
  // A slow schedule may have minutes of catch-ups left, so the wait goes on for as long as they get fewer.
  let left = Number.POSITIVE_INFINITY;
  const fewer = async () => {
    const before = left;
    left = Math.min(left, (await unfinished()).length);
    return left < before;
  };
  while (left > 0 && (await eventually(fewer, 90_000))) await sleep(250);
  // Between a run's end and its followers' start nothing is unfinished, so the flows get some time of their own.
  const runsOf = (key: string) =>
    everyItem(({ cursor }) => insist(`/runs?schedule_id=${key}&limit=1000${cursor ? `&cursor=${cursor}` : ""}`));
  let [flow_runs, objections]: [RunView[], string[]] = [[], []];
  await eventually(
    async () => {
      flow_runs = (await Promise.all(flow.map(({ key }) => runsOf(key)))).flat() as RunView[];
      objections = checkFlows(flow_runs, readFlowLedger(folder));
      return objections.length === 0;
    },
    options.broken ? 1 : 30_000,
  );
  violations.push(...objections);

  for (const some of [programs, agents, nodes]) await Promise.all(some.map((node) => node.stop("SIGTERM")));
  if (!(await eventually(() => processesMarked(run).length === 0, 20_000)))
    violations.push(...processesMarked(run).map(({ command }) => `process left: ${command}`));

  options.report?.("Checking the history.");
  const history = await createScheduler({ database });
  defer(history.stop);
  const account = await check(history, keys, readLedger(folder), acknowledged, freezes);
  account.violations.push(...violations, ...[...nodes, ...agents, ...programs].flatMap((node) => node.deaths));
  return {
    ...account,
    faults,
    requests,
    followers: flow_runs.filter((each) => each.trigger === "after").length,
    outlived_ms,
    folder,
  };
}

/** Deals the faults like cards, so that even a short run has every kind. */
async function strike(
  options: Options,
  { servers, agents, programs }: Record<string, Node[]>,
  stage: Stage,
  counts: Record<string, number>,
): Promise<void> {
  const random = dice(options.seed);
  const all: Record<string, (stage: Stage) => Promise<unknown>> = FAULTS[options.engine];
  const database = { busy: false };
  const running: Promise<unknown>[] = [];
  let deck: string[] = [];
  for (let dealt = 1; dealt <= options.faults; dealt++) {
    await sleep(options.gap_ms);
    if (deck.length === 0) deck = [...(options.only ?? Object.keys(all))];
    const [name] = deck.splice(Math.floor(random() * deck.length), 1);
    const nodes = name.startsWith("agent") ? agents : name.startsWith("program") ? programs : servers;
    const [node, luck] = [nodes[Math.floor(random() * nodes.length)], [random(), random()] as [number, number]];
    const target = name.startsWith("PostgreSQL") ? database : node;
    await eventually(() => !target.busy, 120_000);
    target.busy = true;
    counts[name] = (counts[name] ?? 0) + 1;
    options.report?.(`${dealt}/${options.faults} ${name}${target === node ? ` on ${node.name}` : ""}`);
    const fault = all[name]({ ...stage, node, luck }).finally(() => {
      target.busy = false;
    });
    fault.catch(() => {});
    running.push(fault);
  }
  await Promise.all(running);
}

/** Edits, pauses, manual runs and cancels, going on all the while. A refusal or no answer is fine; a 500 is not. */
function meddle(nodes: Node[], keys: string[], random: () => number, violations: string[]) {
  const pick = <T>(list: T[]): T => list[Math.floor(random() * list.length)];
  const done = { acknowledged: [] as string[], requests: 0 };
  let going = true;
  const person = async (node: Node) => {
    for (; going; await sleep(250)) {
      // The slow schedules, and a few of the quick ones.
      const path = `/schedules/${pick(keys.slice(0, 20))}`;
      const [method, route, body] = pick<[string, string, object?]>([
        ["POST", `${path}/run`],
        ["POST", `${path}/run`],
        ["POST", `/runs/${done.acknowledged.at(-1) ?? 1}/cancel`],
        ["PATCH", path, { comment: String(random()) }],
        ["PATCH", path, { comment: String(random()) }],
        ["POST", `${path}/resume`],
        random() < 0.7
          ? ["POST", `${path}/resume`]
          : random() < 0.5
            ? ["POST", `${path}/pause`]
            : ["PATCH", path, { every: pick(["1s", "2s"]) }],
      ]);
      const answer = await node.fetch(`/api/v1${route}`, method, body).catch(() => null);
      const json = await answer?.json().catch(() => null);
      if (answer?.ok) done.requests++;
      if (answer?.ok && json && route.endsWith("/run")) done.acknowledged.push(json.uuid);
      if (answer?.status === 500) violations.push(`500 from ${method} ${route}`);
    }
  };
  const people = Promise.all(nodes.map(person));
  return {
    stop() {
      going = false;
      return people.then(() => done);
    },
  };
}
