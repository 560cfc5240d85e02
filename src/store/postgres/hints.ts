import { randomUUID } from "node:crypto";
import type pg from "pg";
import type { Hint } from "../db.ts";

const RECONNECT_MS = 2000;
const COALESCE_MS = 5;

/** LISTEN and NOTIFY on a connection that heals itself. Behind PgBouncer hints go astray, and polling makes up for it. */
export class Hints {
  private readonly open: () => Promise<pg.Client>;
  private readonly channel: string;
  private readonly sender = randomUUID();
  private readonly listeners: ((hint: Hint) => void)[] = [];
  private readonly unsent = new Set<Hint>();
  private client: pg.Client | null = null;
  private sending = false;
  private closed = false;

  constructor(open: () => Promise<pg.Client>, channel: string) {
    this.open = open;
    this.channel = channel;
    void this.connect();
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
      await this.client?.query("select pg_notify($1, $2)", [this.channel, payload]).catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, COALESCE_MS));
    }
    this.sending = false;
  }

  private async connect(): Promise<void> {
    if (this.closed) return;
    const again = (): void => void setTimeout(() => this.connect(), RECONNECT_MS).unref();
    const client = await this.open().catch(again);
    if (!client) return;
    if (this.closed) return client.end();
    this.client = client;
    const replace = (): void => {
      if (this.client !== client) return;
      this.client = null;
      client.end().catch(() => {});
      again();
    };
    client.on("error", replace).on("end", replace);
    client.on("notification", ({ payload = "" }) => {
      const [sender, ...hints] = payload.split(" ");
      if (sender !== this.sender)
        for (const hint of hints) for (const listener of this.listeners) listener(hint as Hint);
    });
    await client.query(`listen "${this.channel}"`).catch(replace);
  }
}
