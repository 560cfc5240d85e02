import { Secrets } from "../../executors/secrets/secrets.ts";
import { pingToken } from "../../model/external/ping.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { EXTERNAL } from "../../model/scripts/script.ts";
import type { Db } from "../../store/db.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { openSecrets } from "../secrets/hand-over.ts";

/** Of one body, as in Healthchecks. */
export const KEPT_BODY_BYTES = 100_000;
/** Whoever can ping could find a shorter secret by sending guesses, and seeing which of them is masked. */
const SHORTEST_SECRET = 12;

/**
 * What is stored of a ping's body: its end, since that is where a job says what went wrong, with secrets masked.
 * `dropped` counts the bytes before that.
 */
export async function keptOf(
  cluster: Cluster,
  db: Db,
  schedule: Schedule,
  whole: string,
): Promise<{ body: string; dropped: number }> {
  if (whole === "") return { body: "", dropped: 0 };
  const secrets = await secretsAround(cluster, db, schedule);
  const bytes = Buffer.from(whole);
  const dropped = Math.max(0, bytes.length - KEPT_BODY_BYTES);
  const tail = bytes.subarray(dropped).toString();
  const severed = dropped > 0 ? secrets.severedLength(tail) : 0;
  return { body: secrets.mask(tail.slice(severed)), dropped: dropped + Buffer.byteLength(tail.slice(0, severed)) };
}

/** An external job names no secret, so these are its ping address and all that a command of its team could name. */
async function secretsAround(
  { catalog, settings, signing_key }: Cluster,
  db: Db,
  schedule: Schedule,
): Promise<Secrets> {
  const { team } = schedule.definition;
  const { own, stored } = catalog.secrets;
  const names = [...stored].flatMap(([name, entries]) => (entries.some((each) => each.team === team) ? name : []));
  const uses = [...new Set(team === null ? [...names, ...own] : names)].map((name) => {
    return { name, reader: EXTERNAL, team, certain: false };
  });
  const secrets = new Secrets(settings.secrets_dir, await openSecrets(db, catalog, uses, team), SHORTEST_SECRET);
  secrets.hideAll(uses);
  secrets.hide(pingToken(signing_key, schedule));
  return secrets;
}
