import { EventEmitter } from "node:events";
import pg from "pg";

/**
 * A place in the pool. The pool makes a client first and connects it afterwards, but which host and which kind of
 * transport will do is known only once connected. So it pools these, and each holds the client that came out.
 */
class PooledClient extends EventEmitter {
  client?: pg.Client;
  /** The pool drops a place once this is false. */
  _queryable = true;
  private readonly open: () => Promise<pg.Client>;

  constructor({ open }: { open: () => Promise<pg.Client> }) {
    super();
    this.open = open;
  }

  connect(done: (error?: unknown) => void): void {
    this.open().then((client) => {
      this.client = client.on("error", (error) => {
        this._queryable = false;
        if (this.listenerCount("error") > 0) this.emit("error", error);
      });
      done();
    }, done);
  }

  isConnected(): boolean {
    return this.client !== undefined;
  }

  end(done?: () => void): void {
    void Promise.resolve(this.client?.end()).then(done, done);
  }
}

export interface Loan {
  client: pg.Client;
  release(broken: boolean): void;
}

export class ConnectionPool {
  private readonly pool: pg.Pool;
  private readonly idle = new Set<PooledClient>();

  constructor(open: () => Promise<pg.Client>, limits: pg.PoolConfig) {
    this.pool = new pg.Pool({ ...limits, Client: PooledClient, open } as unknown as pg.PoolConfig)
      .on("error", () => {})
      .on("remove", (place) => this.idle.delete(place as unknown as PooledClient));
  }

  async borrow(): Promise<Loan> {
    const place = (await this.pool.connect()) as unknown as Required<PooledClient> &
      PooledClient &
      Pick<Loan, "release">;
    this.idle.delete(place);
    return {
      client: place.client,
      release: (broken) => {
        this.idle.add(place);
        place.release(broken);
      },
    };
  }

  /** Ends the connections that nobody is using. The next borrowers connect anew. */
  dropIdle(error: Error): void {
    for (const { client } of this.idle) client?.connection.stream.destroy(error);
  }

  end(): Promise<void> {
    return this.pool.end();
  }
}
