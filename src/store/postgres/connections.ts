import { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { Hints } from "./hints.ts";
import { outage } from "./statements.ts";

const NUMBERS: number[] = [pg.types.builtins.INT8, pg.types.builtins.NUMERIC];
const CLOSE_MS = 1000;

/** Every connection to the server. After a failover or a dropped route they fall silent together, and only we can end them. */
export class Connections {
  /** Reads have their own pool, so that a busy console can't keep a tick or a heartbeat waiting for a connection. */
  readonly reads: pg.Pool;
  readonly hints: Hints;
  private readonly writes: pg.Pool;
  private readonly sockets = new Set<Socket>();
  private readonly write_sockets = new WeakSet<Socket>();
  private readonly idle = new Set<pg.PoolClient>();

  constructor(url: string) {
    const config = (writing: boolean): pg.PoolConfig => ({
      connectionString: url,
      application_name: "tickwell",
      connectionTimeoutMillis: 10_000,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      types: { getTypeParser: (oid, format) => (NUMBERS.includes(oid) ? Number : pg.types.getTypeParser(oid, format)) },
      stream: () => this.socket(writing),
    });
    try {
      this.hints = new Hints(config(false));
    } catch (error) {
      // This is where a malformed URL first shows.
      throw outage(error);
    }
    this.reads = pool({ ...config(false), max: 6, query_timeout: 60_000 });
    this.writes = pool({ ...config(true), max: 8, idleTimeoutMillis: 120_000, pipeline: true })
      .on("release", (_, client) => this.idle.add(client))
      .on("acquire", (client) => this.idle.delete(client))
      .on("remove", (client) => this.idle.delete(client));
  }

  /** A connection for one transaction. `within` says how long it may then stay silent before we give up on it. */
  async borrow(): Promise<{ client: pg.PoolClient; within(ms: number): void; release(broken: boolean): void }> {
    const client = await this.writes.connect().catch((error) => Promise.reject(outage(error)));
    const socket = client.connection.stream as Socket;
    // An answer may be waiting unread if it was this process that stood still.
    const silent = (): void => {
      const { bytesRead } = socket;
      setImmediate(() => socket.timeout && socket.bytesRead === bytesRead && this.giveUp(socket));
    };
    socket.on("timeout", silent);
    return {
      client,
      within: (ms) => void socket.setTimeout(ms),
      release(broken) {
        socket.off("timeout", silent).setTimeout(0);
        client.release(broken);
      },
    };
  }

  async close(): Promise<void> {
    const ending = Promise.all([this.hints.close(), this.reads.end(), this.writes.end()]);
    await Promise.race([ending, sleep(CLOSE_MS, null, { ref: false })]);
    for (const socket of this.sockets) socket.destroy();
  }

  /** Waiting for each of the others in turn would stop scheduling for minutes. Open transactions have their own limits. */
  private giveUp(silent: Socket): void {
    const error = new Error("The server stopped answering.");
    silent.destroy(error);
    for (const socket of this.sockets) if (!this.write_sockets.has(socket)) socket.destroy(error);
    for (const client of this.idle) client.connection.stream.destroy(error);
  }

  private socket(writing: boolean): Socket {
    const socket = new Socket().on("close", () => this.sockets.delete(socket));
    this.sockets.add(socket);
    if (writing) this.write_sockets.add(socket);
    return socket;
  }
}

/** A lost connection fails the query that uses it. Unheard, its `error` event would end the process as well. */
function pool(config: pg.PoolConfig): pg.Pool {
  const ignore = (): void => {};
  return new pg.Pool(config).on("error", ignore).on("connect", (client) => client.on("error", ignore));
}
