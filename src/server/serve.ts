import type { Engine } from "../engine/engine.ts";
import { openEngine } from "../library/open.ts";
import type { SettingsInput } from "../model/cluster/settings.ts";
import { refuseOver } from "../model/files/file.ts";
import { VERSION } from "../model/version.ts";
import { Configuration, type ReadFlags, type ServerSettings } from "./configuration.ts";
import { DataFolder } from "./data-folder.ts";
import { registerLocalServer } from "./local.ts";
import { checkPort } from "./port.ts";
import { Reloader } from "./reloader.ts";
import { count, describeDatabase } from "./reports.ts";
import { checkOffline, Served } from "./served.ts";
import { givenSettings } from "./settings.ts";

export interface ServeOptions {
  files: string[];
  flags: SettingsInput;
  read: ReadFlags;
}

/** Under `npm start`, one Ctrl-C arrives twice: from the terminal, and from npm. */
const ECHO_MS = 100;

/** Runs a server until a signal stops it. Whatever a user can get wrong is thrown as a `TickwellError`. */
export async function serve({ files, flags, read }: ServeOptions): Promise<void> {
  const server = new Server(new Configuration(files, givenSettings(flags), read));
  const handlers = Object.entries({ SIGTERM: server.signalled, SIGINT: server.signalled, SIGHUP: server.reload });
  for (const [signal, handler] of handlers) process.on(signal, handler);
  try {
    await server.start();
    await server.asked_to_stop;
  } finally {
    await server.stop();
    for (const [signal, handler] of handlers) process.off(signal, handler);
  }
}

class Server {
  readonly asked_to_stop: Promise<void>;
  private readonly configuration: Configuration;
  private askToStop = (): void => {};
  private signalled_at: number | null = null;
  private data?: DataFolder;
  private engine?: Engine;
  private reloader?: Reloader;
  private closeHttp?: () => Promise<unknown>;
  private unregister?: () => void;

  constructor(configuration: Configuration) {
    this.configuration = configuration;
    this.asked_to_stop = new Promise((resolve) => {
      this.askToStop = resolve;
    });
  }

  readonly reload = (): void => this.reloader?.ask();

  readonly signalled = (signal: NodeJS.Signals): void => {
    if (this.signalled_at === null) {
      this.signalled_at = performance.now();
      const running = this.engine?.running ?? 0;
      const grace = `${this.engine?.cluster.settings.shutdown_seconds} s`;
      const waiting =
        running > 0 ? ` Waiting up to ${grace} for ${count(running, "run")}; a second signal hurries.` : "";
      this.engine?.cluster.signals.emit("notice", "info", `Stopping.${waiting}`);
      this.askToStop();
    } else if (signal !== "SIGINT" || performance.now() - this.signalled_at > ECHO_MS) this.engine?.hurry();
  };

  /** All that can refuse a start without changing anything comes first. */
  async start(): Promise<void> {
    const { configuration } = this;
    const read_at = Date.now();
    const set = await configuration.read();
    refuseOver(set.errors);
    const settings = configuration.settingsOf(set);
    await checkOffline(set, configuration, settings);
    const data = new DataFolder(settings.data_dir);
    this.data = data;
    if (data.used) data.claim();
    data.refuseEmptyStart(settings.database);
    if (settings.http) await checkPort(settings.host, settings.port);

    const engine = await openEngine(settings, { logs: process.stdout });
    this.engine = engine;
    data.claim();
    data.rememberDatabase(settings.database);
    // A closure here would share its scope with the parsed set, and keep that alive.
    engine.cluster.signals.on("joined", data.rememberLease.bind(data));
    const intro = `Tickwell ${VERSION}, instance ${settings.instance_id}, on ${describeDatabase(settings.database)}.`;
    engine.cluster.signals.emit("notice", "info", intro);

    const reloader = new Reloader(engine, configuration, new Served(engine, configuration, settings));
    this.reloader = reloader;
    let ready = ["Ready, with no API or console."];
    // It joins before it applies, so that others see who serves the content, and starts nothing until that is done.
    await engine.start(data.predecessor, async () => {
      await reloader.load(set, read_at);
      if (settings.http) ready = await this.listen(engine, data, settings);
      if (this.signalled_at !== null) engine.cluster.settings.scheduling = false;
    });
    if (this.signalled_at !== null) return;
    reloader.start();
    if (!settings.scheduling)
      engine.cluster.signals.emit("notice", "warn", "Scheduling is off: this instance starts no runs.");
    for (const line of ready) engine.cluster.signals.emit("notice", "info", line);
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
    await engine?.stop();
    await this.closeHttp?.();
    this.unregister?.();
    this.data?.release();
    if (this.signalled_at !== null) engine?.cluster.signals.emit("notice", "info", "Stopped.");
  }
}
