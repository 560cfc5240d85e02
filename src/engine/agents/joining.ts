import { text } from "../../language/text.ts";
import { type AgentGrant, allowsName, authorizeAgent } from "../../model/access/agent-grant.ts";
import { isAnswering, isLive, type Lease, type Offer } from "../../model/cluster/instance.ts";
import { conflict, TickwellError, unavailable } from "../../model/errors.ts";
import { getLease, listLeases } from "../../store/cluster/leases.ts";
import type { Tx } from "../../store/db.ts";
import type { RequestOf } from "../../worker/agent/protocol.ts";
import type { Beat, Renewal } from "../../worker/link.ts";
import { briefly, type Cluster } from "../cluster/cluster.ts";
import { mayBeOriginal, storeBeat } from "../cluster/leasing.ts";
import { addOnStartRuns } from "../ticks/on-start.ts";

/** The token that an agent's request came with. */
export interface AgentCaller {
  token_id: number;
  team: string | null;
  grant: AgentGrant;
}

export function checkCallersLease(lease: Lease, { token_id }: AgentCaller): Lease {
  if (lease.agent_token_id === token_id) return lease;
  throw new TickwellError("forbidden", "forbidden", text("That lease is another's.", "Это чужая аренда."));
}

/** Stores an agent's heartbeat. Null if its lease has lapsed. */
export function agentHeartbeat(
  cluster: Cluster,
  caller: AgentCaller,
  request: RequestOf<"heartbeat">,
): Promise<Renewal | null> {
  const { lease: token, joining, about, duration_ms, gone } = request;
  authorizeAgent(caller.grant, about);
  const offer = request.offer && offerOf(request.offer, caller.team);
  const draining = joining?.draining === true;
  const beat: Beat = { ...about, http: false, renews: token, duration_ms, offer, previous: null, draining, gone };
  return cluster.store.transaction(async (tx) => {
    if (joining) await tx.dialect.lockNames(tx, "access", [`agent ${about.name}`]);
    const known = await getLease(tx, token);
    if (known) checkCallersLease(known, caller);
    if (!joining) return known ? storeBeat(cluster, tx, beat) : null;
    if (known) {
      // The agent has joined already, and repeats its request because the answer was lost.
      const renewal = await storeBeat(cluster, tx, beat);
      return renewal && { ...renewal, adopted: renewal.attempts };
    }

    const leases = await listLeases(tx);
    const own = new Set(
      leases
        .filter(
          (each) => each.agent_token_id !== null && each.team === caller.team && allowsName(caller.grant, each.name),
        )
        .map((each) => each.token),
    );
    const dead = joining.dead.filter((each) => own.has(each));
    const lapsed = joining.lapsed !== null && own.has(joining.lapsed) ? joining.lapsed : null;
    const named = leases.filter((each) => dead.includes(each.token) && each.token !== joining.stopped);
    if (joining.unsure && named.some((each) => each.name === about.name && mayBeOriginal(each, about.name, tx.now)))
      throw maybeCopy(about.name);
    refuseNamesake(
      tx,
      about.name,
      caller.team,
      leases.filter((each) => each.token !== lapsed && !dead.includes(each.token)),
    );
    const joined = {
      ...beat,
      renews: null,
      previous: lapsed,
      offer: offer ?? { ...NO_OFFER, team: caller.team },
      takeover: { dead, stopped: joining.stopped, unsure: joining.unsure, lapsed, held: joining.held },
    };
    const renewal = await storeBeat(cluster, tx, joined, { token, agent_token_id: caller.token_id, team: caller.team });
    if (renewal?.scheduling && joining.lapsed === null)
      await addOnStartRuns(cluster, tx, renewal, { offer: joined.offer, boot: joining.boot });
    return renewal;
  }, briefly(cluster));
}

const NO_OFFER: Offer = { scripts: [], connections: [], files: [] };

/** The team is the token's, whatever the agent says. A team's agent offers its scripts to that team alone. */
function offerOf(
  { problems, scripts, ...offer }: NonNullable<RequestOf<"heartbeat">["offer"]>,
  team: string | null,
): Offer {
  return {
    ...offer,
    team,
    scripts: team === null ? scripts : scripts.map(({ shared, ...script }) => ({ ...script, team })),
    files: problems.length > 0 ? [{ owner: "", hash: "", errors: problems }] : [],
  };
}

const maybeCopy = (name: string): TickwellError =>
  unavailable(
    "name_held",
    text(
      `"${name}" was heard from just now. After a reboot this passes in 30 s; a copy needs another --instance-id.`,
      `«${name}» только что был на связи. После перезагрузки это пройдёт за 30 с; копии нужен другой --instance-id.`,
    ),
  );

function refuseNamesake({ now }: Tx, name: string, team: string | null, others: Lease[]): void {
  // A name that is pinned to, and the attempts left under it, must not pass to another team.
  if (others.some((lease) => lease.name === name && lease.team !== team))
    throw conflict(
      "name_taken",
      text(
        `The name "${name}" belongs to an instance of another team, or of none. Give this agent another --instance-id.`,
        `Имя «${name}» занято экземпляром другой команды или без команды. Укажите этому агенту другой --instance-id.`,
      ),
    );
  const namesake = others.find((lease) => lease.name === name && isLive(lease, now));
  if (!namesake) return;
  if (isAnswering(namesake, now))
    throw conflict(
      "name_taken",
      text(
        `An instance named "${name}" is already running. Give this agent another --instance-id.`,
        `Экземпляр с именем «${name}» уже работает. Укажите этому агенту другой --instance-id.`,
      ),
    );
  const seconds = Math.ceil((namesake.expires_at - now) / 1000);
  throw unavailable(
    "name_held",
    text(
      `Another "${name}", with its own data folder, is silent and holds the name for ${seconds} s more.`,
      `Другой «${name}», со своей папкой данных, молчит и удерживает имя ещё ${seconds} с.`,
    ),
  );
}
