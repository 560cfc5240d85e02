import { once } from "node:events";
import mysql from "mysql2";
import { CONNECT_MS, codeOf, type Driver, isNetworkError, jsonIfObject, numberIfExact } from "./driver.ts";

const GONE = /^(PROTOCOL_CONNECTION_LOST|ER_CON_COUNT_ERROR|ER_SERVER_SHUTDOWN)$/;
/** MariaDB's number; the driver knows only MySQL's names. */
const CONNECTION_KILLED = 1927;
const BUSY = /^(ER_LOCK_DEADLOCK|ER_LOCK_WAIT_TIMEOUT)$/;
const WIDE_NUMBERS = new Set([mysql.Types.DECIMAL, mysql.Types.NEWDECIMAL, mysql.Types.LONGLONG]);

async function connect(uri: string): Promise<mysql.Connection> {
  const connection = mysql.createConnection({
    uri,
    connectTimeout: CONNECT_MS,
    dateStrings: true,
    supportBigNumbers: true,
    // A server must not be able to ask for this host's files.
    flags: ["-LOCAL_FILES"],
  });
  connection.on("error", () => undefined);
  await once(connection, "connect");
  return connection;
}

export const driver: Driver = {
  async open(url) {
    const connection = await connect(url);
    return {
      // For the session, because DDL would end a transaction that alone was read-only.
      begin: (limit) => [...(limit ? ["set session transaction read only"] : []), "start transaction"],
      run: (sql, values, onRow) =>
        new Promise((resolve, reject) => {
          let fields: mysql.FieldPacket[] | undefined;
          let affected = 0;
          let inRows = false;
          // A lost connection is told to the connection, not to the statement.
          connection.once("error", reject);
          const bound = values.map(jsonIfObject) as string[];
          (values.length > 0 ? connection.execute(sql, bound) : connection.query(sql))
            .on("fields", (given: mysql.FieldPacket[] | undefined) => {
              inRows = given !== undefined;
              fields = given ?? fields;
            })
            .on("result", (row: mysql.RowDataPacket) => {
              if (!inRows) affected = row.affectedRows;
              else {
                for (const { name, columnType = -1 } of fields ?? [])
                  if (WIDE_NUMBERS.has(columnType) && typeof row[name] === "string")
                    row[name] = numberIfExact(row[name]);
                onRow(row);
              }
            })
            .on("error", reject)
            .on("end", () => {
              connection.off("error", reject);
              resolve(fields ? { columns: fields.map(({ name }) => name) } : { columns: [], affected });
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
    return BUSY.test(codeOf(error)) ? "busy" : null;
  },
};
