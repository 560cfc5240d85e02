import { groupBy } from "../lists.ts";
import { type Limits, leftForPartition, leftForScript, noUsage, type Usage } from "./limits.ts";

/** Waiting runs that are alike in all that decides their turn. They leave it oldest first. */
export interface Queue {
  team: string | null;
  script_id: string;
  priority: number;
  partition: string | null;
  /** When its oldest run became due. */
  first_at: number;
  /** Infinity if nobody has counted them. */
  length: number;
}

/** Who went last: which team, at each of a team's priorities which script, and within that script which partition. */
export type Turns = Map<string, string>;

export interface Constraints {
  slots: number;
  limits(script_id: string): Limits | undefined;
  usage: Map<string, Usage>;
}

export type Rank = Pick<Queue, "team" | "priority">;
const scriptTurn = ({ team, priority }: Rank): string => `${team ?? ""}\t${priority}`;
export const partitionTurn = (rank: Rank, script_id: string): string => `${scriptTurn(rank)}\t${script_id}`;

/**
 * The order of starts, as one queue for each slot that gets filled. Teams take turns, and within a team the highest
 * priority goes first. At one priority scripts take turns, and within a script its partitions do, each in the order of
 * their names. Whatever a limit holds back gives up its turn. `turns` is moved on, so that the next call continues
 * where this one stopped.
 */
export function orderOfStarts<Q extends Queue>(queues: Q[], { slots, limits, usage }: Constraints, turns: Turns): Q[] {
  const allowances = new Map<string, Allowance>();

  function runsOfScript(script_id: string, rank: Rank, own: Q[]): Source<Q> {
    const allowance = allowances.get(script_id) ?? new Allowance(limits(script_id), usage.get(script_id));
    allowances.set(script_id, allowance);
    const oldest_first = own.toSorted((a, b) => a.first_at - b.first_at);
    const partitions = groupBy(oldest_first, (queue) => queue.partition ?? "");
    return inTurns(partitions, turns, partitionTurn(rank, script_id), (_, alike) =>
      oneAfterAnother(
        alike.map((queue) => {
          let left = queue.length;
          return () => (left-- > 0 && allowance.take(queue.partition) ? queue : undefined);
        }),
      ),
    );
  }

  function runsOfTeam(own: Q[]): Source<Q> {
    const highest_first = [...groupBy(own, (queue) => queue.priority)].sort(([a], [b]) => b - a);
    return oneAfterAnother(
      highest_first.map(([, equals]) => {
        const [rank, scripts] = [equals[0] as Q, groupBy(equals, (queue) => queue.script_id)];
        return inTurns(scripts, turns, scriptTurn(rank), (id, alike) => runsOfScript(id, rank, alike));
      }),
    );
  }

  const teams = groupBy(queues, (queue) => queue.team ?? "");
  return firstOf(
    inTurns(teams, turns, "", (_, own) => runsOfTeam(own)),
    slots,
  );
}

/** The same order for things that are all at hand: teams take turns, each with its highest priority first. */
export function inTeamTurns<T>(things: T[], rankOf: (thing: T) => Rank): T[] {
  const ranked = things.map((thing) => ({ thing, ...rankOf(thing) })).sort((a, b) => b.priority - a.priority);
  return [...groupBy(ranked, (each) => each.team).values()]
    .flatMap((own) => own.map(({ thing }, turn) => ({ thing, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map((each) => each.thing);
}

/** Gives one thing each time that it is called, until it has none left. */
type Source<T> = () => T | undefined;

function firstOf<T>(source: Source<T>, most: number): T[] {
  const things: T[] = [];
  while (things.length < most) {
    const thing = source();
    if (thing === undefined) break;
    things.push(thing);
  }
  return things;
}

/** Uses up each source before it asks the next. */
function oneAfterAnother<T>(sources: Source<T>[]): Source<T> {
  let index = 0;
  return () => {
    for (; index < sources.length; index++) {
      const answer = sources[index]?.();
      if (answer !== undefined) return answer;
    }
    return undefined;
  };
}

/** Asks each member in turn, beginning after the one that went last. A member that has nothing leaves the circle. */
function inTurns<M, T>(
  members: Map<string, M>,
  turns: Turns,
  key: string,
  sourceOf: (name: string, member: M) => Source<T>,
): Source<T> {
  const circle = [...members]
    .sort(([a], [b]) => byCodePoints(a, b))
    .map(([name, member]) => ({ name, ask: sourceOf(name, member) }));
  let last = turns.get(key);
  let index = Math.max(
    0,
    circle.findIndex(({ name }) => last === undefined || byCodePoints(name, last) > 0),
  );
  return () => {
    for (; circle.length > 0; circle.splice(index, 1)) {
      index %= circle.length;
      const { name, ask } = circle[index] as (typeof circle)[number];
      const answer = ask();
      if (answer === undefined) continue;
      if (name !== last) turns.set(key, name);
      last = name;
      index++;
      return answer;
    }
    return undefined;
  };
}

const SURROGATE = /[\ud800-\udfff]/;

/** The order in which the databases list names. JavaScript's own differs from it only beyond U+FFFF. */
const byCodePoints = (a: string, b: string): number =>
  SURROGATE.test(a) || SURROGATE.test(b) ? Buffer.compare(Buffer.from(a), Buffer.from(b)) : a < b ? -1 : Number(a > b);

/** What a script's limits leave, as starts use it up. */
class Allowance {
  private left: number;
  private readonly limits: Limits;
  private readonly usage: Usage;

  constructor(limits: Limits = {}, usage = noUsage()) {
    this.limits = limits;
    this.usage = { ...usage, executing: new Map(usage.executing) };
    this.left = leftForScript(limits, usage);
  }

  take(partition: string | null): boolean {
    if (this.left <= 0 || leftForPartition(this.limits, this.usage, partition) <= 0) return false;
    this.left--;
    if (partition !== null) this.usage.executing.set(partition, (this.usage.executing.get(partition) ?? 0) + 1);
    return true;
  }
}
