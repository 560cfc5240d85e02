import { execFile } from "node:child_process";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";
import { program, runAs } from "./debian.ts";
import { freePort } from "./ports.ts";

type Settings = Record<string, string | number>;

/** A throwaway server on loopback. */
export class Postgres {
  readonly port: number;
  /** Of the database `postgres`. */
  readonly url: string;
  /** Holds its data, its log and its Unix socket. */
  folder = mkdtempSync(join(tmpdir(), "tickwell-postgres-"));
  private readonly settings: Settings;
  private readonly user = runAs("postgres");

  constructor(port: number, settings: Settings) {
    this.port = port;
    this.url = `postgres://postgres@127.0.0.1:${port}/postgres`;
    this.settings = settings;
    if (this.user.uid && this.user.gid) chownSync(this.folder, this.user.uid, this.user.gid);
  }

  async run(name: string, ...args: string[]): Promise<void> {
    const options = { ...this.user, cwd: this.folder };
    await promisify(execFile)(program(name, "postgresql"), ["-D", join(this.folder, "data"), ...args], options);
  }

  readonly start = (): Promise<void> => {
    const { port, folder, settings } = this;
    const options = Object.entries({
      port,
      listen_addresses: "127.0.0.1",
      unix_socket_directories: folder,
      ...settings,
    })
      .map(([name, value]) => `-c ${name}=${value}`)
      .join(" ");
    return this.run("pg_ctl", "start", "-w", "-l", join(folder, "log"), "-o", options);
  };

  /** Stops without a checkpoint, as a crash would. */
  readonly crash = (): Promise<void> => this.run("pg_ctl", "stop", "-m", "immediate");
  readonly promote = (): Promise<void> => this.run("pg_ctl", "promote", "-w");
  readonly remove = (): Promise<void> =>
    this.crash().finally(() => rmSync(this.folder, { recursive: true, force: true }));

  /** A streaming standby of this server. */
  async startStandby(): Promise<Postgres> {
    const standby = new Postgres(await freePort(), this.settings);
    await standby.run("pg_basebackup", "-d", this.url, "-R", "--checkpoint=fast", "--no-sync", "--no-manifest");
    await standby.start();
    return standby;
  }

  /**
   * Gains a synchronous standby and crashes, and its data is thrown away. The standby takes over the address, stays
   * read-only there for `read_only_ms`, and is promoted.
   */
  async failOver(read_only_ms: number): Promise<void> {
    const standby = await this.startStandby();
    await this.query("alter system set synchronous_standby_names = '*'");
    await this.query("select pg_reload_conf()");
    await this.untilStandbyHas("sync_state = 'sync'");
    // Commits now wait for the standby, which must still get those that didn't.
    await sleep(500);
    const [{ lsn }] = await this.query("select pg_current_wal_flush_lsn() as lsn");
    await this.untilStandbyHas(`flush_lsn >= '${lsn}'`);
    await this.remove();

    await standby.run("pg_ctl", "stop", "-m", "fast");
    this.folder = standby.folder;
    writeFileSync(join(this.folder, "data", "postgresql.auto.conf"), "");
    await this.start();
    await sleep(read_only_ms);
    await this.promote();
  }

  private async untilStandbyHas(condition: string): Promise<void> {
    for (let tries = 0; tries < 600; tries++) {
      if ((await this.query(`select from pg_stat_replication where ${condition}`)).length > 0) return;
      await sleep(100);
    }
    throw new Error(`The standby never reached ${condition}`);
  }

  private async query(sql: string) {
    const client = new pg.Client(this.url);
    await client.connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  }
}

export async function startPostgres(settings: Settings = {}): Promise<Postgres> {
  const server = new Postgres(await freePort(), settings);
  await server.run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync");
  await server.start();
  return server;
}
