import { once } from "node:events";
import mysql from "mysql2";
import { parseMysqlUrl } from "../../connections/mysql-url.ts";
import { readJson } from "../../model/json.ts";
import { asBound, codeOf, isNetworkError, numberIfExact, type SqlDriver } from "./driver.ts";

const GONE = /^(PROTOCOL_CONNECTION_LOST|ER_CON_COUNT_ERROR|ER_SERVER_SHUTDOWN)$/;
/** MariaDB's number; the driver knows only MySQL's names. */
const CONNECTION_KILLED = 1927;
const BUSY = /^(ER_LOCK_DEADLOCK|ER_LOCK_WAIT_TIMEOUT)$/;
const WIDE_NUMBERS = new Set([mysql.Types.DECIMAL, mysql.Types.NEWDECIMAL, mysql.Types.LONGLONG]);

/** A replica, or a primary that is stepping down. */
const READ_ONLY = /--(super-)?read-only|read-only mode/i;
const IN_TRANSACTION = 1;

async function connect(url: string): Promise<mysql.Connection> {
  const { config, tls_optional } = parseMysqlUrl(url);
  const attempt = async (ssl: mysql.ConnectionOptions["ssl"]): Promise<mysql.Connection> => {
    const connection = mysql.createConnection({
      ...config,
      ssl,
      dateStrings: true,
      supportBigNumbers: true,
      jsonStrings: true,
      rowsAsArray: true,
      // A server must not be able to ask for this host's files.
      flags: ["-LOCAL_FILES"],
    });
    connection.on("error", () => undefined);
    await once(connection, "connect").catch((error) => {
      connection.destroy();
      throw error;
    });
    return connection;
  };
  return attempt(config.ssl).catch((error) =>
    tls_optional && codeOf(error) === "HANDSHAKE_NO_SSL_SUPPORT" ? attempt(undefined) : Promise.reject(error),
  );
}

function cellOf(cell: unknown, { columnType = -1, extendedFormat }: mysql.FieldPacket): unknown {
  if (columnType === mysql.Types.BIT && Buffer.isBuffer(cell))
    return numberIfExact(String(BigInt(`0x0${cell.toString("hex")}`)));
  const isJson = columnType === mysql.Types.JSON || extendedFormat === "json";
  if (isJson && typeof cell === "string") return readJson(cell);
  return WIDE_NUMBERS.has(columnType) && typeof cell === "string" ? numberIfExact(cell) : cell;
}

export const driver: SqlDriver = {
  async open(url, read_limit_ms) {
    const connection = await connect(url);
    const ask = async (sql: string): Promise<mysql.ResultSetHeader> =>
      (await connection.promise().query<mysql.ResultSetHeader>(sql))[0];
    // Both are set for the session, because DDL ends a transaction, and what follows must not commit by itself.
    await ask(read_limit_ms === undefined ? "set autocommit = 0" : "set session transaction read only").catch(
      (error) => {
        connection.destroy();
        throw error;
      },
    );
    return {
      inTransaction: async () => ((await ask("do 0")).serverStatus & IN_TRANSACTION) !== 0,
      run: (sql, values, rows) =>
        new Promise((resolve, reject) => {
          let fields: mysql.FieldPacket[] = [];
          let affected = 0;
          // A lost connection is told to the connection, not to the statement.
          connection.once("error", reject);
          const bound = values.map(asBound) as string[];
          (values.length > 0 ? connection.execute(sql, bound) : connection.query(sql))
            .on("fields", (given: mysql.FieldPacket[] | undefined) => {
              fields = given ?? [];
              if (given) rows.start(given.map(({ name }) => name));
            })
            .on("result", (row: unknown[] | mysql.ResultSetHeader) => {
              if (Array.isArray(row)) rows.add(fields.map((field, index) => cellOf(row[index], field)));
              else affected = row.affectedRows;
            })
            .on("error", reject)
            .on("end", () => {
              connection.off("error", reject);
              resolve(affected);
            });
        }),
      async cancel() {
        const second = (await connect(url)).promise();
        await second.query("kill query ?", [connection.threadId]).finally(() => second.end());
      },
      close: () => new Promise((resolve) => connection.end(() => resolve())),
    };
  },

  trouble(error) {
    if (isNetworkError(error) || GONE.test(codeOf(error))) return "gone";
    if ((error as mysql.QueryError).errno === CONNECTION_KILLED) return "gone";
    return BUSY.test(codeOf(error)) || READ_ONLY.test(String(error)) ? "busy" : null;
  },
};
