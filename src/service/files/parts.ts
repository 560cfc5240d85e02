import { basename } from "node:path";
import type { Cluster } from "../../engine/cluster/cluster.ts";
import { text } from "../../language/text.ts";
import { isLive } from "../../model/cluster/instance.ts";
import { FileErrors, type FileSchedule, type FileSet } from "../../model/files/file.ts";
import { writeJson } from "../../model/json.ts";
import { sha256 } from "../../model/sha256.ts";
import { listLeases, listOffers } from "../../store/cluster/leases.ts";
import type { Db } from "../../store/db.ts";
import { currentFileVersion, listFileVersions } from "../../store/files/versions.ts";
import { UNNAMED } from "./ownership.ts";

// Who owns what a set of files says, and whose content is in force when instances disagree.

export type Definitions = Pick<FileSet, "schedules" | "scripts" | "alerts">;

/** All that one owner holds. */
export interface Part extends Definitions {
  owner: string;
  /** `content.variant`. Identical files have one content, wherever they lie and whatever their host's zone. */
  hash: string;
  /** For a host's crontabs: what `pinned` added to each key, and the owner that they had before it. */
  unpinned?: { suffix: string; owner: string };
}

export interface Host {
  /** Whether the database is one that instances share. */
  shared: boolean;
  instance: string;
  /** The flags that the files were read with. */
  reading: object;
}

/** A crontab belongs to one host, and another host may have one with the very same lines. */
export function pinned(schedule: FileSchedule, instance: string): FileSchedule {
  const { definition } = schedule;
  return { ...schedule, definition: { ...definition, key: `${definition.key}@${instance}`, instance } };
}

const shortHash = (value: unknown): string => sha256(writeJson(value)).slice(0, 20);

/** In the order in which they are to be applied. */
export function partsOf(set: FileSet, { shared, instance, reading }: Host): Part[] {
  const part = (owner: string, files: FileSet["files"], definitions: Definitions): Part => {
    const content = shortHash([files.map((file) => set.digests.get(file.path)), reading]);
    const zones = new Set(definitions.schedules.map((each) => each.definition.timezone));
    return { owner, hash: `${content}.${shortHash([files, [...zones]])}`, ...definitions };
  };
  const { name, schedules, scripts, alerts, files } = set;
  if (!shared) return [part(name ?? UNNAMED, files, { schedules, scripts, alerts })];

  const common = { schedules: schedules.filter((each) => !each.host_bound), scripts, alerts };
  const [first] = [...common.schedules, ...scripts, ...alerts];
  if (name === null && first) throw new FileErrors([{ file: first.file, line: null, text: NEEDS_NAME }]);
  if (files[0] === undefined) return [];

  const own = schedules.filter((each) => each.host_bound).map((each) => pinned(each, instance));
  const [stem, suffix] = [name ?? basename(set.folders[0] ?? files[0].path), `@${instance}`];
  const host = part(stem + suffix, files, { schedules: own, scripts: [], alerts: [] });
  const portable = files.filter((file) => !file.format.endsWith("crontab"));
  return [{ ...host, unpinned: { suffix, owner: stem } }, ...(name === null ? [] : [part(name, portable, common)])];
}

const NEEDS_NAME = text(
  "With PostgreSQL these schedules need an owner: add a line such as `name: billing` to the YAML file, or give --name.",
  "С PostgreSQL расписаниям нужен владелец: добавьте в YAML-файл строку вида `name: billing` или укажите --name.",
);

/**
 * New content wins. What was in force before must wait until no other live process serves what is in force now: so an
 * old pod that restarts undoes no deploy, and a rollback lands when the last new pod has gone.
 */
export async function standingOf(
  cluster: Cluster,
  db: Db,
  token: string,
  { owner, hash }: Pick<Part, "owner" | "hash">,
): Promise<"current" | "wins" | "waits"> {
  const current = await currentFileVersion(db, owner);
  if (current === hash) return "current";
  const contentOf = (each: string): string | undefined => each.split(".")[0];
  if (!(await listFileVersions(db, owner)).some((each) => contentOf(each) === contentOf(hash))) return "wins";
  const [leases, offers] = await Promise.all([listLeases(db), listOffers(db)]);
  const served = leases
    .filter((lease) => lease.token !== token && isLive(lease, cluster.store.clock.now()))
    .flatMap((lease) => offers.get(lease.token)?.files ?? []);
  return served.some((each) => each.owner === owner && each.hash === current) ? "waits" : "wins";
}
