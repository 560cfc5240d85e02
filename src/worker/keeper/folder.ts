import { once } from "node:events";
import {
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { mkdtemp, rm, symlink } from "node:fs/promises";
import { connect, createServer, type Server, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readJson, writeJson } from "../../model/json.ts";
import { attemptKey } from "../../model/runs/run.ts";
import type { KeeperReport } from "./protocol.ts";

/** The longest path that is used as a socket's address. Systems allow 104 bytes, or a few more. */
const MAX_ADDRESS_BYTES = 100;

/** The folder `kept` in a data folder: each keeper's socket, and the reports and spools that wait for the database. */
export class KeptFolder {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  /** The process ids of the keepers that are or were here. */
  keepers(): number[] {
    return [...new Set([...this.names(".sock"), ...this.names(".spare")].map((name) => Number.parseInt(name, 10)))];
  }

  async listen(onConnection: (socket: Socket) => void): Promise<Server> {
    this.forgetKeeper(process.pid);
    const server = createServer(onConnection);
    await this.atAddress(process.pid, (address) => once(server.listen(address), "listening"));
    return server;
  }

  /** Null if that keeper is gone. */
  connect(pid: number): Promise<Socket | null> {
    return this.atAddress(pid, async (address) => {
      const socket = connect(address);
      try {
        await once(socket, "connect");
        return socket;
      } catch (error) {
        if (!["ECONNREFUSED", "ENOENT"].includes(String((error as NodeJS.ErrnoException).code))) throw error;
        this.forgetKeeper(pid);
        return null;
      }
    });
  }

  forgetKeeper(pid: number): void {
    rmSync(join(this.path, `${pid}.sock`), { force: true });
  }

  /** It is whole on the disk when this returns, or not there at all. */
  save(report: KeeperReport): void {
    const path = join(this.path, `${attemptKey(report.run)}.json`);
    writeFileSync(`${path}.new`, writeJson(report), { mode: 0o600 });
    sync(`${path}.new`);
    renameSync(`${path}.new`, path);
    sync(this.path);
  }

  keys(): string[] {
    return this.names(".json").map((name) => name.slice(0, -".json".length));
  }

  /** Undefined if there is none, or the disk has damaged it. */
  read(key: string): KeeperReport | undefined {
    try {
      const report: KeeperReport = readJson(readFileSync(join(this.path, `${key}.json`), "utf8"));
      return attemptKey(report.run) === key ? report : undefined;
    } catch {
      return undefined;
    }
  }

  spoolPath(key: string): string {
    return `${this.path}/${key}.spool`;
  }

  /** Removes the spools of attempts that left no report. */
  removeSpoolsBut(keys: string[]): void {
    for (const name of this.names(".spool"))
      if (!keys.includes(name.slice(0, -".spool".length))) rmSync(join(this.path, name), { force: true });
  }

  remove(key: string): void {
    rmSync(join(this.path, `${key}.json`), { force: true });
  }

  private names(ending: string): string[] {
    return (existsSync(this.path) ? readdirSync(this.path) : []).filter((name) => name.endsWith(ending));
  }

  /** A socket that lies too deep is reached through a link in the temporary folder. */
  private async atAddress<T>(pid: number, use: (address: string) => Promise<T>): Promise<T> {
    const address = join(this.path, `${pid}.sock`);
    if (Buffer.byteLength(address) <= MAX_ADDRESS_BYTES) return use(address);
    const near = await mkdtemp(join(tmpdir(), "tickwell-"));
    try {
      await symlink(this.path, join(near, "kept"));
      return await use(join(near, "kept", `${pid}.sock`));
    } finally {
      await rm(near, { recursive: true });
    }
  }
}

function sync(path: string): void {
  const fd = openSync(path, "r");
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}
