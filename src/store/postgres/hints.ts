import { randomUUID } from "node:crypto";
import pg from "pg";
import type { Hint } from "../db.ts";

const RECONNECT_MS = 2000;
const COALESCE_MS = 5;

/** LISTEN and NOTIFY on a connection that heals itself. Behind PgBouncer hints go astray, and polling makes up for it. */
export class Hints {
  private readonly config: pg.ClientConfig;
  private readonly sender = randomUUID();
  private readonly listeners: ((hint: Hint) => void)[] = [];
  private readonly unsent = new Set<Hint>();
  private client: pg.Client | null = null;
  private sending = false;
  private closed = false;

  constructor(config: pg.ClientConfig) {
    this.config = config;
    this.connect();
  }

  listen(listener: (hint: Hint) => void): void {
    this.listeners.push(listener);
  }

  /** The first goes at once; those that follow closely go together. */
  send(hint: Hint): void {
    this.unsent.add(hint);
    if (!this.sending) void this.flush();
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.client?.end().catch(() => {});
  }

  private async flush(): Promise<void> {
    this.sending = true;
    while (this.unsent.size > 0) {
      const payload = [this.sender, ...this.unsent].join(" ");
      this.unsent.clear();
      await this.client?.query("select pg_notify('tickwell', $1)", [payload]).catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, COALESCE_MS));
    }
    this.sending = false;
  }

  private connect(): void {
    if (this.closed) return;
    const client = new pg.Client(this.config);
    this.client = client;
    const replace = (): void => {
      if (this.client !== client) return;
      this.client = null;
      client.end().catch(() => {});
      setTimeout(() => this.connect(), RECONNECT_MS).unref();
    };
    client.on("error", replace).on("end", replace);
    client.on("notification", ({ payload = "" }) => {
      const [sender, ...hints] = payload.split(" ");
      if (sender !== this.sender)
        for (const hint of hints) for (const listener of this.listeners) listener(hint as Hint);
    });
    client
      .connect()
      .then(() => client.query("listen tickwell"))
      .catch(replace);
  }
}
