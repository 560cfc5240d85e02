import { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { connectPostgres, NoServer } from "../../connections/postgres.ts";
import { type PostgresTarget, parsePostgresUrl } from "../../connections/postgres-url.ts";
import { Hints } from "./hints.ts";
import { ConnectionPool, type Loan } from "./pool.ts";
import { outage, type Statement } from "./statements.ts";

const NUMBERS: number[] = [pg.types.builtins.INT8, pg.types.builtins.NUMERIC];
const TYPES: pg.CustomTypesConfig = {
  getTypeParser: (oid, format) => (NUMBERS.includes(oid) ? Number : pg.types.getTypeParser(oid, format)),
};
const READ_ONLY = "25006";
const CLOSE_MS = 1000;

/**
 * Every connection to the server. A new one is kept only if it can write, so none settles on a standby. After a failover
 * or a dropped route the old ones fall silent or turn read-only together, and only we can end them.
 */
export class Connections {
  readonly hints: Hints;
  /** Whether the latest try to connect found only servers that can't write. */
  read_only = false;
  private readonly target: PostgresTarget;
  /** Reads have their own pool, so that a busy console can't keep a tick or a heartbeat waiting for a connection. */
  private readonly reads: ConnectionPool;
  private readonly writes: ConnectionPool;
  private readonly sockets = new Set<Socket>();
  private readonly write_sockets = new WeakSet<Socket>();
  private closed = false;

  constructor(url: string, schema: string) {
    try {
      this.target = { ...parsePostgresUrl(url), wanted: "read-write" };
    } catch (error) {
      throw outage(error);
    }
    const connectionTimeoutMillis = this.target.timeout_ms * this.target.hosts.length;
    this.hints = new Hints(() => this.open(false), `tickwell ${schema}`);
    this.reads = new ConnectionPool(() => this.open(false, { query_timeout: 60_000 }), {
      max: 6,
      connectionTimeoutMillis,
    });
    this.writes = new ConnectionPool(() => this.open(true, { pipeline: true }), {
      max: 8,
      idleTimeoutMillis: 120_000,
      connectionTimeoutMillis,
    });
  }

  /** One statement, outside any transaction. */
  async query(...statement: Statement): Promise<pg.QueryResult> {
    const { client, release } = await this.reads.borrow().catch((error) => Promise.reject(outage(error)));
    try {
      const result = await client.query(...statement);
      release(false);
      return result;
    } catch (error) {
      release(true);
      this.noteFailure(error);
      throw error;
    }
  }

  /** A connection for one transaction. `within` says how long it may then stay silent before we give up on it. */
  async borrow(): Promise<Loan & { within(ms: number): void }> {
    const { client, release } = await this.writes.borrow().catch((error) => Promise.reject(outage(error)));
    const socket = client.connection.stream as Socket;
    // An answer may be waiting unread if it was this process that stood still.
    const silent = (): void => {
      const { bytesRead } = socket;
      setImmediate(() => {
        if (!socket.timeout || socket.bytesRead !== bytesRead) return;
        const error = new Error("The server stopped answering.");
        socket.destroy(error);
        this.replaceAll(error);
      });
    };
    socket.on("timeout", silent);
    return {
      client,
      within: (ms) => void socket.setTimeout(ms),
      release(broken) {
        socket.off("timeout", silent).setTimeout(0);
        release(broken);
      },
    };
  }

  /** Says whether the error means that the server has turned read-only, and if so replaces the other connections. */
  noteFailure(error: unknown): boolean {
    if (!(error instanceof pg.DatabaseError && error.code === READ_ONLY)) return false;
    this.replaceAll(new Error("The server has turned read-only."));
    return true;
  }

  async close(): Promise<void> {
    const ending = Promise.all([this.hints.close(), this.reads.end(), this.writes.end()]);
    this.closed = true;
    await Promise.race([ending, sleep(CLOSE_MS, null, { ref: false })]);
    for (const socket of this.sockets) socket.destroy();
  }

  /** Finding each one useless in turn would stop scheduling for minutes. Open transactions have their own limits. */
  private replaceAll(error: Error): void {
    for (const socket of this.sockets) if (!this.write_sockets.has(socket)) socket.destroy(error);
    this.writes.dropIdle(error);
  }

  private async open(writing: boolean, config: pg.ClientConfig = {}): Promise<pg.Client> {
    const { target } = this;
    try {
      const client = await connectPostgres(target, { ...config, types: TYPES, stream: () => this.socket(writing) });
      // The next connection starts with this host, instead of waiting for a dead one again.
      const isOther = ({ host, port }: PostgresTarget["hosts"][number]): number =>
        Number(host !== client.host || port !== client.port);
      target.hosts = target.hosts.toSorted((a, b) => isOther(a) - isOther(b));
      this.read_only = false;
      return client;
    } catch (error) {
      this.read_only = error instanceof NoServer && error.answered;
      throw error;
    }
  }

  private socket(writing: boolean): Socket {
    if (this.closed) throw new Error("The store is closed.");
    const socket = new Socket().on("close", () => this.sockets.delete(socket));
    this.sockets.add(socket);
    if (writing) this.write_sockets.add(socket);
    return socket;
  }
}
