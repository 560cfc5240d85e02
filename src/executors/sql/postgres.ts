import { once } from "node:events";
import { connect } from "node:net";
import pg from "pg";
import { CONNECT_MS, codeOf, type Driver, isNetworkError, numberIfExact } from "./driver.ts";

const { INT8, NUMERIC, DATE, TIMESTAMP, INTERVAL } = pg.types.builtins;
for (const type of [INT8, NUMERIC]) pg.types.setTypeParser(type, numberIfExact);
// These name no zone, and the process's own must not be read into them.
for (const type of [DATE, TIMESTAMP, INTERVAL]) pg.types.setTypeParser(type, String);

const CANCEL_REQUEST = 80_877_102;

/** The protocol's own cancel: it needs no free connection, and PgBouncer passes it on. */
async function cancel(client: pg.Client): Promise<void> {
  const { host, port, processID, secretKey } = client as pg.Client & { processID: number; secretKey: number };
  const request = Buffer.alloc(16);
  for (const [index, value] of [16, CANCEL_REQUEST, processID, secretKey].entries())
    request.writeInt32BE(value, index * 4);
  const socket = host.startsWith("/") ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
  socket.resume().write(request);
  await once(socket, "close");
}

export const driver: Driver = {
  async open(url, readOnly) {
    const client = new pg.Client({
      connectionString: url,
      connectionTimeoutMillis: CONNECT_MS,
      keepAlive: true,
      fallback_application_name: "tickwell",
    });
    // The statement in progress gets the same error.
    client.on("error", () => undefined);
    client.on("notice", ({ severity, message }) => console.log(`${severity}: ${message}`));
    await client.connect();
    return {
      begin: (limit) => (limit ? ["begin read only", `set local statement_timeout = ${Math.ceil(limit)}`] : ["begin"]),
      run: (text, values, onRow) =>
        new Promise((resolve, reject) => {
          // The extended protocol takes one statement only, so a query can't end its read-only transaction.
          const config = { text, values, queryMode: readOnly ? "extended" : undefined };
          client
            .query(new pg.Query(config))
            .on("row", onRow)
            .on("error", reject)
            .on("end", ({ fields = [], rowCount }) =>
              resolve({
                columns: fields.map(({ name }) => name),
                affected: fields.length === 0 ? (rowCount ?? 0) : undefined,
              }),
            );
        }),
      cancel: () => cancel(client),
      close: () => client.end(),
    };
  },

  trouble(error) {
    if (!(error instanceof pg.DatabaseError))
      return isNetworkError(error) || /terminated|timeout|not queryable/.test(String(error)) ? "gone" : null;
    if (/^(08(?!P01)|57P0[123]|53300)/.test(codeOf(error))) return "gone";
    return /^(40001|40P01|55P03)$/.test(codeOf(error)) ? "busy" : null;
  },
};
