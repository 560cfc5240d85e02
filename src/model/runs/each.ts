import { type Language, type Text, text } from "../../language/text.ts";
import { type Host, isAnswering, type Lease, takesWork } from "../cluster/instance.ts";
import { fits, type Placement, placedOnEach } from "../cluster/placement.ts";
import { groupBy } from "../lists.ts";
import type { HostView } from "../views/cluster.ts";
import { skip } from "./lifecycle.ts";
import type { Run } from "./run.ts";

/** Every run of the tick stores this list, and a cluster whose names change at each deploy has many stopped ones. */
const MOST_LEFT_OUT = 20;

/** Null for an instance that isn't meant to run jobs. `processes` are newest first. */
function stateOf(processes: Lease[], now: number): Host["state"] | null {
  const answering = processes.filter((lease) => isAnswering(lease, now));
  if (answering.some(takesWork)) return "up";
  const latest = (answering[0] ?? processes[0]) as Lease;
  if (latest.end_reason === "revoked") return "revoked";
  if (latest.left_at !== null || latest.end_reason === "stopped") return "stopped";
  if (!latest.scheduling) return null;
  return latest.draining_since === null ? "down" : "drained";
}

/** The instances that a placement matches, or would match if they were not dedicated. `leases` are newest first. */
export function hostsAmong(leases: Lease[], wanted: Placement, now: number): Host[] {
  const near = leases.filter((lease) => fits(wanted, { ...lease, dedicated: false }));
  const hosts = [...groupBy(near, (lease) => lease.name)].flatMap(([instance, processes]): Host | [] => {
    const fitting = processes.filter((lease) => fits(wanted, lease));
    const state = fitting.length > 0 ? stateOf(fitting, now) : stateOf(processes, now) && "dedicated";
    return state ? { instance, state } : [];
  });
  return hosts.sort((a, b) => a.instance.localeCompare(b.instance));
}

/** One run for each host that is up, and a skipped one for each that is down. They name the other hosts. */
export function onEachInstance(run: Run, hosts: Host[], now: number): Run[] {
  const left_out = hosts.filter(({ state }) => state !== "up" && state !== "down").slice(0, MOST_LEFT_OUT);
  const detail = { ...run.detail, each: true as const, ...(left_out.length > 0 && { left_out }) };
  const runsFor = (state: Host["state"]): Run[] =>
    hosts
      .filter((host) => host.state === state)
      .map(({ instance }) => ({ ...run, instance, placement: placedOnEach(run.placement, instance), detail }));
  return [...runsFor("up"), ...runsFor("down").map((own) => skip(own, "instance_down", now))];
}

const STATES: Record<Exclude<Host["state"], "up">, Text> = {
  down: text("down", "не отвечает"),
  stopped: text("stopped", "остановлен"),
  drained: text("drained", "освобождён"),
  revoked: text("token revoked", "токен отозван"),
  dedicated: text("dedicated", "выделенный"),
};

export const viewHost = ({ instance, state }: Host, language: Language): HostView => ({
  instance,
  state,
  description: state === "up" ? instance : `${instance} (${STATES[state][language]})`,
});

export function dedicatedWarning(hosts: Host[]): Text | null {
  const names = hosts.flatMap(({ instance, state }) => (state === "dedicated" ? instance : [])).slice(0, MOST_LEFT_OUT);
  if (names.length === 0) return null;
  return text(
    `With no labels it leaves out the dedicated instances: ${names.join(", ")}. To run there, give it a label that they have.`,
    `Без меток оно не попадёт на выделенные экземпляры: ${names.join(", ")}. Чтобы выполнять его там, укажите их метку.`,
  );
}
