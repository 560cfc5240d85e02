import pg from "pg";
import type { PostgresTarget } from "./postgres-url.ts";
import { BadUrl, tlsOptions } from "./tls.ts";

type PostgresHost = PostgresTarget["hosts"][number];

const STARTING_UP = "57P03";
const NO_HBA_ENTRY = "28000";

/** No host could be reached and was of the wanted kind. The message says what was wrong with each. */
export class NoServer extends Error {
  /** Whether one of them answered, but was of another kind. */
  readonly answered: boolean;

  constructor(message: string, answered: boolean) {
    super(message);
    this.answered = answered;
  }
}

/** Connects as libpq does: to the first host that answers and is of the wanted kind. */
export async function connectPostgres(target: PostgresTarget, config: pg.ClientConfig = {}): Promise<pg.Client> {
  const order = target.hosts.map((host, index) => ({ host, rank: target.shuffled ? Math.random() : index }));
  const hosts = order.sort((a, b) => a.rank - b.rank).map(({ host }) => host);
  const problems = new Map<PostgresHost, string>();
  let answered = false;
  for (const wanted of target.wanted === "prefer-standby" ? (["standby", "any"] as const) : [target.wanted])
    for (const host of hosts) {
      let client: pg.Client | undefined;
      try {
        client = await negotiate(target, { ...target.config, ...config, ...host });
        const problem = wanted === "any" ? null : await mismatch(client, wanted, target.timeout_ms);
        if (!problem) return client;
        answered = true;
        problems.set(host, problem);
      } catch (error) {
        const isRefusal = error instanceof BadUrl || (error instanceof pg.DatabaseError && error.code !== STARTING_UP);
        if (isRefusal || (hosts.length === 1 && !(error instanceof AggregateError))) {
          client?.connection.stream.destroy();
          throw error;
        }
        problems.set(host, ((error instanceof AggregateError ? error.errors[0] : error) as Error).message);
      }
      void client?.end();
    }
  throw new NoServer([...problems].map(([{ host, port }, why]) => `${host}:${port}: ${why}`).join("; "), answered);
}

/** `prefer` and `allow` try the other way when the server declines the first. A wrong certificate is not declining. */
async function negotiate(target: PostgresTarget, config: pg.ClientConfig): Promise<pg.Client> {
  const mode = config.host?.startsWith("/") ? "disable" : target.tls.mode;
  const attempt = (secure: boolean): Promise<pg.Client> =>
    signIn(target, { ...config, ssl: secure && tlsOptions(target.tls), connectionTimeoutMillis: target.timeout_ms });
  const secure = mode !== "disable" && mode !== "allow";
  try {
    return await attempt(secure);
  } catch (error) {
    const { code = "", message } = error as Error & { code?: string };
    const hasNoTls = message.includes("does not support SSL") || code.startsWith("ERR_SSL_");
    if ((mode !== "prefer" && mode !== "allow") || !(hasNoTls || code === NO_HBA_ENTRY)) throw error;
    return attempt(!secure);
  }
}

async function signIn(target: PostgresTarget, config: pg.ClientConfig): Promise<pg.Client> {
  const client = new pg.Client(config);
  // A lost connection fails the query that uses it. Unheard, its `error` event would end the process as well.
  client.on("error", () => {});
  if (target.needs_channel_binding) insistOnBinding(client.connection);
  try {
    await client.connect();
    return client;
  } catch (error) {
    client.connection.stream.destroy();
    throw error;
  }
}

/** The driver binds the password to the TLS channel where it can. This ends any other sign-in before it is answered. */
function insistOnBinding(connection: pg.Connection): void {
  let bound = false;
  const refuse = (): void => {
    connection.emit("error", new BadUrl("channel_binding=require, but the server signs in without it."));
    connection.stream.destroy();
  };
  connection
    .on("authenticationCleartextPassword", refuse)
    .on("authenticationMD5Password", refuse)
    .on("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) => {
      if (!("encrypted" in connection.stream && mechanisms.includes("SCRAM-SHA-256-PLUS"))) refuse();
    })
    .on("authenticationSASLFinal", () => {
      bound = true;
    })
    .on("readyForQuery", () => bound || refuse());
}

async function mismatch(client: pg.Client, wanted: PostgresTarget["wanted"], ms: number): Promise<string | null> {
  const text = "select pg_is_in_recovery() as standby, current_setting('transaction_read_only') = 'on' as read_only";
  const query = { text, query_timeout: ms };
  const [{ standby, read_only }] = (await client.query(query)).rows;
  if (wanted === "primary" || wanted === "standby")
    return standby === (wanted === "standby") ? null : `the server is ${standby ? "a" : "no"} standby`;
  return read_only === (wanted === "read-only") ? null : `the server is ${read_only ? "" : "not "}read-only`;
}
