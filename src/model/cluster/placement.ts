import type { Run } from "../runs/run.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { secretsOfCommand } from "../secrets/names.ts";
import type { Lease, Offer } from "./instance.ts";

// A placement says which instances may take a run or a tick. It is stored as one text, so that runs which ask for the
// same can be grouped and compared without being parsed.

export interface Placement {
  instance: string | null;
  labels: string[];
  team?: string | null;
  /** Only the team's agents may run it. */
  confined?: boolean;
  /** The served set whose scripts/ folder it needs. */
  scripts_of?: string;
  /** What a schedule's own command names. Only an instance that has them all takes its runs. */
  secrets?: { names: string[]; team: string | null };
  /** A schedule's own command has an image, so the instance must reach a container engine. */
  container?: true;
  /** The schemas that have refused the run's params, and its placement before that. See engine/cluster/schemas.ts. */
  refused?: { script_id: string; placement: string | null; schemas: string[] };
}

/** The placement as it is stored. Null means that the work may run anywhere. */
export function placementOf({ instance, labels, team, confined, scripts_of }: Placement): string | null {
  if (scripts_of) return JSON.stringify({ instance, labels, team, confined: confined || undefined, scripts_of });
  if (instance === null && labels.length === 0 && !confined) return null;
  return JSON.stringify(team ? { instance, labels, team, confined: confined || undefined } : [instance, ...labels]);
}

export function schedulePlacement({
  definition,
  state: { scripts_of },
}: Pick<Schedule, "definition" | "state">): string | null {
  const asked = placementOf(scripts_of ? { ...definition, scripts_of } : definition);
  const where = definition.image ? JSON.stringify({ container: true, ...readPlacement(asked) }) : asked;
  const names = secretsOfCommand(definition);
  if (names.length === 0) return where;
  return JSON.stringify({ secrets: { names, team: definition.team ?? null }, ...readPlacement(where) });
}

/** Of a team's alert whose script the servers run although it is confined, because it only calls one of `alert_hosts`. */
export const ON_SERVERS = '{"servers":true,"instance":null,"labels":[]}';

/** The beginning of every placement that is for one instance of a `run_on: each` schedule. */
const EACH = '{"each":true,';

/**
 * Pins one run of a `run_on: each` schedule to its instance. The labels have chosen that instance, and are then
 * dropped.
 */
export const placedOnEach = (placement: string | null, instance: string): string =>
  EACH + JSON.stringify({ ...readPlacement(placement), each: undefined, instance, labels: [] }).slice(1);

/** Whether two runs of one schedule may overlap freely, because each is for an instance of its own. */
export const areApart = (a: string | null, b: string | null): boolean => a !== b && isOnEach(a) && isOnEach(b);
export const isOnEach = (placement: string | null): boolean => placement?.startsWith(EACH) === true;

export function readPlacement(placement: string | null): Placement {
  if (placement?.startsWith("{")) return JSON.parse(placement);
  const [instance, ...labels]: [string | null, ...string[]] = JSON.parse(placement ?? "[null]");
  return { instance, labels };
}

/**
 * Whether a process is what a placement asks for. A pin is an instance's name or, for an `on_start` run, one lease's
 * token.
 */
export function fits(
  { instance, labels, team, confined }: Placement,
  lease: Pick<Lease, "team" | "token" | "name" | "labels" | "dedicated">,
): boolean {
  if (instance !== lease.token && (lease.team ? lease.team !== team : confined)) return false;
  if (instance === null && labels.length === 0 && !confined) return !lease.dedicated;
  const pinned = instance === null || instance === lease.name || instance === lease.token;
  return pinned && labels.every((label) => lease.labels.includes(label));
}

/** Two projects may each have a scripts/report.sh, so an instance that serves one runs none of the other's. */
export const lendsScripts = (files: Offer["files"], { scripts_of }: Pick<Placement, "scripts_of">): boolean =>
  !scripts_of || files.every(({ owner, project }) => !project || owner === scripts_of);

/** Whether an attempt can start nowhere else. That is settled when it begins, whatever becomes of its schedule. */
export function isPinned({ placement, started_at, detail: { began } }: Run): boolean {
  return began?.at === started_at ? began.pinned : placement !== null && readPlacement(placement).instance !== null;
}

/** The run with a new placement. An attempt under way stays as pinned as it began. */
export function place(run: Run, placement: string | null): Run {
  if (placement === run.placement) return run;
  if (run.status !== "running") return { ...run, placement };
  return { ...run, placement, detail: { ...run.detail, began: { at: run.started_at, pinned: isPinned(run) } } };
}
