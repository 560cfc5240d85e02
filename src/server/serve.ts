// This folder is `tickwell serve`: an engine with a data folder, an HTTP port, served files, and signals to obey.

import type { Engine } from "../engine/engine.ts";
import { type OpenOptions, openEngine } from "../library/open.ts";
import type { SettingsInput } from "../model/cluster/settings.ts";
import { FileErrors, type FileSet, refuseOver } from "../model/files/file.ts";
import { VERSION } from "../model/version.ts";
import { optimiseLater } from "../packages/compiler.ts";
import { Keepers } from "../worker/keeper/keepers.ts";
import { Configuration, type ReadFlags, type ServerSettings } from "./configuration.ts";
import { DataFolder } from "./data-folder.ts";
import { readLastGood } from "./files/last-good.ts";
import { Reloader } from "./files/reloader.ts";
import { checkOffline, Served } from "./files/served.ts";
import { registerLocalServer } from "./local-servers.ts";
import { checkPort } from "./port.ts";
import { describeDatabase } from "./reports.ts";
import { givenSettings } from "./settings.ts";
import { Shutdown } from "./shutdown.ts";

export interface ServeOptions {
  files: string[];
  flags: SettingsInput;
  read: ReadFlags;
}

/** Runs a server until a signal stops it. Whatever a user can get wrong is thrown as a `TickwellError`. */
export async function serve({ files, flags, read }: ServeOptions): Promise<void> {
  const server = new Server(new Configuration(files, givenSettings(flags), read));
  process.on("SIGHUP", server.reload);
  try {
    await server.start();
    optimiseLater();
    await server.shutdown.asked;
  } finally {
    await server.stop();
    process.off("SIGHUP", server.reload);
  }
}

const keepersIn =
  (data: DataFolder): OpenOptions["keepers"] =>
  ({ catalog }, traces) =>
  (around, link, outbox) =>
    new Keepers(around, link, outbox, {
      script: (id) => catalog.script(id),
      connections: () => catalog.connections,
      traces,
      displaced: data.displaced,
    });

class Server {
  readonly shutdown = new Shutdown();
  private readonly configuration: Configuration;
  private data?: DataFolder;
  private engine?: Engine;
  private reloader?: Reloader;
  private closeHttp?: () => Promise<unknown>;
  private unregister?: () => void;

  constructor(configuration: Configuration) {
    this.configuration = configuration;
  }

  readonly reload = (): void => this.reloader?.ask();

  /** All that can refuse a start without changing anything comes first. */
  async start(): Promise<void> {
    const { configuration } = this;
    const read_at = Date.now();
    const read = await configuration.read();
    const { set, refused } = await this.orLastGood(read, async (set) => {
      refuseOver(set.errors);
      await checkOffline(set, configuration, configuration.settingsOf(set));
    });
    const settings = configuration.settingsOf(set);
    const data = new DataFolder(settings.data_dir);
    this.data = data;
    if (data.used) data.claim();
    data.refuseEmptyStart(settings.database);
    if (settings.http) await checkPort(settings.host, settings.port);

    const if_unused = data.refusalIfUnused(settings);
    const engine = await openEngine(settings, { logs: process.stdout, keepers: keepersIn(data), if_unused });
    this.engine = engine;
    this.shutdown.target = {
      worker: engine.worker,
      settings: engine.cluster.settings,
      signals: engine.cluster.signals,
    };
    data.claim();
    data.rememberDatabase(settings.database);
    data.rememberSchema(settings);
    // A closure here would share its scope with the parsed set, and keep that alive.
    engine.cluster.signals.on("joined", data.rememberJoin.bind(data));
    const intro = `Tickwell ${VERSION}, instance ${settings.instance_id}, on ${describeDatabase(settings.database)}.`;
    engine.cluster.signals.emit("notice", "info", intro);

    const reloader = new Reloader(engine, configuration, new Served(engine, configuration, settings));
    this.reloader = reloader;
    let ready = ["Ready, with no API or console."];
    // It joins before it applies, so that others see who serves the content, and starts nothing until that is done.
    await engine.start(data.predecessor, async () => {
      if (refused) await reloader.load(set, read_at, refused);
      else await this.orLastGood(set, (set, refused) => reloader.load(set, read_at, refused));
      if (settings.http) ready = await this.listen(engine, data, settings);
      if (this.shutdown.signalled) engine.cluster.settings.scheduling = false;
    });
    if (this.shutdown.signalled) return;
    reloader.start();
    if (!settings.scheduling)
      engine.cluster.signals.emit("notice", "warn", "Scheduling is off: this instance starts no runs.");
    for (const line of ready) engine.cluster.signals.emit("notice", "info", line);
  }

  /** If `use` refuses the files, it gets their last good copy. Someone at a terminal is better served by the error. */
  private async orLastGood(
    set: FileSet,
    use: (set: FileSet, refused?: FileSet) => Promise<void>,
  ): Promise<{ set: FileSet; refused?: FileSet }> {
    try {
      await use(set);
      return { set };
    } catch (error) {
      if (!(error instanceof FileErrors) || process.stderr.isTTY) throw error;
      const kept = await readLastGood(this.configuration);
      if (!kept) throw error;
      const refused = { ...set, errors: error.problems };
      await use(kept, refused);
      return { set: kept, refused };
    }
  }

  /** Gives what to say once the server is ready. */
  private async listen(engine: Engine, data: DataFolder, { host, port }: ServerSettings): Promise<string[]> {
    const token = process.env.TICKWELL_TOKEN?.trim() || data.adminToken();
    const { listen } = await import("../http/server.ts");
    const http = await listen(engine, { host, port, admin_token: token });
    this.closeHttp = () => http.close();
    try {
      const folders = [this.configuration.folder, process.cwd()];
      this.unregister = registerLocalServer({ url: http.url, token, data_dir: data.path }, folders);
    } catch (error) {
      const advice = "Commands won't find this server unless TICKWELL_URL and TICKWELL_TOKEN are set";
      engine.cluster.signals.emit("notice", "warn", `${advice}: ${(error as Error).message}`);
    }
    const link = await http.setupLink();
    return [...(link ? [`Create the first admin: ${link}`] : []), `Ready. The console is at ${http.url}`];
  }

  /** The API outlives the work, so that people can watch it finish and services can report on it. */
  async stop(): Promise<void> {
    const { engine } = this;
    const reloaded = this.reloader?.stop();
    if (engine) engine.cluster.settings.scheduling = false;
    await reloaded;
    await engine?.stop(this.shutdown.keeps_jobs);
    await this.closeHttp?.();
    this.unregister?.();
    this.data?.release();
    this.shutdown.done();
  }
}
