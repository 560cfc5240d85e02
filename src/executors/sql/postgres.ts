import { once } from "node:events";
import { connect } from "node:net";
import pg from "pg";
import { connectPostgres, NoServer } from "../../connections/postgres.ts";
import { parsePostgresUrl } from "../../connections/postgres-url.ts";
import { readJson } from "../../model/json.ts";
import { asBound, codeOf, isNetworkError, numberIfExact, type SqlDriver } from "./driver.ts";

const { INT8, NUMERIC, DATE, TIMESTAMP, TIMESTAMPTZ, INTERVAL, JSON: PLAIN_JSON, JSONB } = pg.types.builtins;
const ARRAY_OF: Record<number, number> = {
  [INT8]: 1016,
  [NUMERIC]: 1231,
  [DATE]: 1182,
  [TIMESTAMP]: 1115,
  [TIMESTAMPTZ]: 1185,
  [INTERVAL]: 1187,
  [PLAIN_JSON]: 199,
  [JSONB]: 3807,
};
const TEXT_ARRAY: number = 1009;

/** Sets how a type is read, alone and in arrays. */
function readAs(type: number, parse: (text: string) => unknown): void {
  const each = (item: unknown): unknown =>
    Array.isArray(item) ? item.map(each) : item === null ? null : parse(item as string);
  pg.types.setTypeParser(type, parse);
  pg.types.setTypeParser(ARRAY_OF[type] as number, (text) => each(pg.types.getTypeParser(TEXT_ARRAY)(text)));
}
for (const type of [INT8, NUMERIC]) readAs(type, numberIfExact);
// These name no zone, and the process's own must not be read into them.
for (const type of [DATE, TIMESTAMP, INTERVAL]) readAs(type, String);

for (const type of [PLAIN_JSON, JSONB]) readAs(type, readJson);
const dateOf = pg.types.getTypeParser(TIMESTAMPTZ);
// A Date ends at milliseconds, and a value that has lost its microseconds no longer finds its row.
readAs(TIMESTAMPTZ, (text) => {
  const date: unknown = dateOf(text);
  const micros = /\.\d{3}(\d+)/.exec(text)?.[1] ?? "";
  return (date instanceof Date && date.toJSON()?.replace("Z", `${micros}Z`)) || text;
});

/** A list is bound as an array. */
const bindable = (value: unknown): unknown => (Array.isArray(value) ? value.map(bindable) : asBound(value));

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

export const driver: SqlDriver = {
  async open(url, read_limit_ms) {
    const client = await connectPostgres(parsePostgresUrl(url));
    client.on("notice", ({ severity, message }) => console.log(`${severity}: ${message}`));
    if (read_limit_ms !== undefined)
      await client
        .query(`begin read only; set local statement_timeout = ${Math.ceil(read_limit_ms)}`)
        .catch((error) => client.end().then(() => Promise.reject(error)));
    return {
      inTransaction: async () => client.getTransactionStatus() !== "I",
      run: (text, values, rows) =>
        new Promise((resolve, reject) => {
          let started = false;
          const start = (fields: pg.FieldDef[] = []): void => {
            if (!started) rows.start(fields.map(({ name }) => name));
            started = true;
          };
          // The extended protocol takes one statement only, so nothing runs that we didn't take for a statement.
          // The driver would wait for ever in it after COPY FROM STDIN.
          const config = {
            text,
            values: values.map(bindable),
            rowMode: "array",
            queryMode: /^copy\b/i.test(text) ? undefined : "extended",
          };
          client
            .query(new pg.Query(config))
            .on("row", (cells, result) => {
              start(result?.fields);
              rows.add(cells);
            })
            .on("error", reject)
            .on("end", ({ fields, rowCount }) => {
              start(fields);
              resolve(rowCount ?? 0);
            });
        }),
      cancel: () => cancel(client),
      close: () => client.end(),
    };
  },

  trouble(error) {
    if (error instanceof NoServer) return "gone";
    if (!(error instanceof pg.DatabaseError))
      return isNetworkError(error) || /terminated|timeout|not queryable/.test(String(error)) ? "gone" : null;
    if (/^(08(?!P01)|57P0[123]|53300)/.test(codeOf(error))) return "gone";
    return /^(25006|40001|40P01|55P03)$/.test(codeOf(error)) ? "busy" : null;
  },
};
