// This folder keeps a running server in step with its files. reloader.ts notices a change, and this file applies it.

import { isDeepStrictEqual } from "node:util";
import type { Engine } from "../../engine/engine.ts";
import { readFolder, type ScriptsFolder } from "../../executors/folder.ts";
import { readScriptsFolder } from "../../executors/index.ts";
import { formatOf } from "../../formats/formats.ts";
import { nearest } from "../../language/nearest.ts";
import { text } from "../../language/text.ts";
import { LIVE_SETTINGS } from "../../model/cluster/settings.ts";
import { didYouMean } from "../../model/errors.ts";
import { type FileProblem, type FileSet, type Place, placeOf, refuseOver } from "../../model/files/file.ts";
import { pluck } from "../../model/lists.ts";
import { BUILT_IN_IDS, INLINE } from "../../model/scripts/script.ts";
import {
  connectionWarnings,
  paramsWarnings,
  problemAt,
  scriptUses,
  scriptWarnings,
} from "../../service/files/checks.ts";
import { holds } from "../../service/files/ownership.ts";
import { type Part, partsOf } from "../../service/files/parts.ts";
import { type Applied, applyFiles, wouldRemove } from "../../service/files/served.ts";
import { graphErrors, unknownUpstream } from "../../service/flows/offline.ts";
import { checkScriptId, definedTwice } from "../../service/scripts/storing.ts";
import { isPostgresUrl } from "../../store/store.ts";
import type { Configuration, ServerSettings } from "../configuration.ts";

type Places = Map<string, Place>;

const MAX_UNKNOWN = 100;

const placesOf = (set: FileSet): Places => new Map(set.scripts.map(({ id, file, line }) => [id, { file, line }]));
const unlined = (problems: ScriptsFolder["problems"]): FileProblem[] =>
  problems.map((each) => ({ ...each, line: null }));

const partsFor = (set: FileSet, { reading }: Configuration, { database, instance_id }: ServerSettings): Part[] =>
  partsOf(set, { shared: isPostgresUrl(database), instance: instance_id, reading });

/** `elsewhere` says where else an id is defined, if it is. */
function clashes(folder: ScriptsFolder, elsewhere: (id: string) => string | null | undefined): FileProblem[] {
  const twice = folder.scripts.flatMap(({ id, source_file }) =>
    problemAt({ file: source_file, line: null }, () => {
      checkScriptId(id);
      const other = elsewhere(id);
      if (other !== undefined) throw definedTwice(id, other);
    }),
  );
  return [...unlined(folder.duplicates), ...twice];
}

function placeIn(places: Places, id: string): string | undefined {
  const place = places.get(id);
  return place && placeOf(place);
}

/** Refuses all that can be refused with no database, and without running any script. Gives the scripts folder. */
export async function checkOffline(
  set: FileSet,
  configuration: Configuration,
  settings: ServerSettings,
): Promise<ScriptsFolder> {
  partsFor(set, configuration, settings);
  refuseOver(graphErrors(set.schedules));
  const folder = await readFolder(configuration.scripts_folder, async () => ({ options: {} }));
  const places = placesOf(set);
  refuseOver(clashes(folder, (id) => placeIn(places, id)));
  return folder;
}

/** What a server would warn of, as far as one can tell with no database. Other formats list their scripts themselves. */
export async function offlineWarnings(set: FileSet, folder: ScriptsFolder, given: string[]): Promise<FileProblem[]> {
  const known = new Set([...BUILT_IN_IDS, ...given, ...[...set.scripts, ...folder.scripts].map((script) => script.id)]);
  const unknown = [...scriptUses(set)].filter(([id, { file }]) => !known.has(id) && formatOf(file) === "yaml");
  const missing = unknown.slice(0, MAX_UNKNOWN).map(([id, { file, line }]) => {
    const hint = didYouMean(nearest(id, [...known]));
    const message = text(
      `The script "${id}" is neither in these files nor in scripts/, so the server must have it already.${hint.en}`,
      `Скрипта «${id}» нет ни в этих файлах, ни в scripts/, поэтому он уже должен быть на сервере.${hint.ru}`,
    );
    return { file, line, text: message };
  });
  const schemas = new Map(
    [...folder.scripts, ...set.scripts.map(({ id, definition }) => ({ id, ...definition }))].map((each) => [
      each.id,
      each.params,
    ]),
  );
  return [
    ...unlined(folder.problems),
    ...missing,
    ...unknownUpstream(set.schedules, given),
    ...connectionWarnings(set, [...Object.keys(set.connections), ...given]),
    ...(await paramsWarnings(set.schedules, (id) => schemas.get(id))),
  ];
}

/** Gives an engine what the files and the scripts folder say. It keeps no schedule in memory. */
export class Served {
  private readonly engine: Engine;
  private readonly configuration: Configuration;
  /** As they were at the start: most can't change afterwards. */
  private readonly settings: ServerSettings;
  private folder: ScriptsFolder = { scripts: [], problems: [], duplicates: [] };
  private installed: ScriptsFolder["scripts"] = [];
  /** Of the scripts in the last good set. */
  private places: Places = new Map();

  constructor(engine: Engine, configuration: Configuration, settings: ServerSettings) {
    this.engine = engine;
    this.configuration = configuration;
    this.settings = settings;
  }

  /** The folder's files that can't run. They stop nothing else. */
  get script_problems(): FileProblem[] {
    return unlined(this.folder.problems);
  }

  get script_count(): number {
    return this.installed.length + this.places.size;
  }

  async readScripts(): Promise<void> {
    this.folder = await readScriptsFolder(this.configuration.scripts_folder, this.engine.executors);
  }

  /** Offers the scripts that were last read, or throws if one is defined twice. */
  installScripts(places = this.places, owners = pluck(this.engine.cluster.catalog.files, "owner")): void {
    const { cluster, executors } = this.engine;
    const { catalog, store } = cluster;
    const elsewhere = (id: string): string | null | undefined => {
      const stored = catalog.stored.get(id);
      // What our own files stored earlier is about to be replaced by what they say now.
      const ours = stored && owners.some((owner) => holds(store, { via: "serve", owner }, stored));
      return placeIn(places, id) ?? (ours || !stored ? undefined : (stored.source ?? stored.owner));
    };
    refuseOver(clashes(this.folder, elsewhere));
    for (const { id } of this.installed) catalog.local.delete(id);
    this.installed = this.folder.scripts;
    for (const { source_file, ...script } of this.installed)
      catalog.local.set(script.id, { ...script, source: source_file });
    if (this.installed.length > 0 && !cluster.settings.keep_jobs) executors.warm();
    this.engine.reconfigured();
  }

  async wouldRemove(set: FileSet): Promise<boolean> {
    const places = placesOf(set);
    if ([...this.places.keys()].some((id) => !places.has(id))) return true;
    return wouldRemove(this.engine, partsFor(set, this.configuration, this.settings));
  }

  /** All or nothing. The settings are left to `reconfigure`. */
  async apply(set: FileSet): Promise<Applied> {
    const { engine } = this;
    refuseOver(set.errors);
    const [parts, places] = [partsFor(set, this.configuration, this.settings), placesOf(set)];
    this.installScripts(places, pluck(parts, "owner"));
    const applied = await applyFiles(engine, parts);
    this.places = places;
    engine.cluster.catalog.connections = set.connections;
    engine.reconfigured();
    const spawns =
      set.schedules.some((each) => each.definition.script_id === INLINE) ||
      [...engine.cluster.catalog.stored.values()].some((each) => each.definition.type === "shell");
    if (spawns && !this.settings.keep_jobs) engine.executors.warm();
    const warnings = [set.warnings, applied.warnings, await scriptWarnings(engine.cluster.catalog, set)];
    return { ...applied, warnings: warnings.flat() };
  }

  /** Changes the settings that can change now. Gives their names, and the names of those that must wait for a restart. */
  reconfigure(set: FileSet): { changed: string[]; stale: string[] } {
    const { engine } = this;
    const wanted = this.configuration.settingsOf(set);
    const changed = LIVE_SETTINGS.filter((name) => !isDeepStrictEqual(wanted[name], engine.cluster.settings[name]));
    Object.assign(engine.cluster.settings, Object.fromEntries(changed.map((name) => [name, wanted[name]])));
    engine.reconfigured();
    const stale = (Object.keys({ ...this.settings, ...wanted }) as (keyof ServerSettings)[]).filter(
      (name) =>
        name !== "timezone_is_set" &&
        !LIVE_SETTINGS.some((live) => live === name) &&
        !isDeepStrictEqual(wanted[name], this.settings[name]),
    );
    return { changed, stale };
  }
}
