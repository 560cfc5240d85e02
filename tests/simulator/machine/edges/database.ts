// This folder stands in for the product's files that reach outside its process; bundle.ts says which. This one is the
// database: one SQLite in memory, which each process reaches through a driver of its own, as if over a network.

import Sqlite from "better-sqlite3";
import { text } from "../../../../src/language/text.ts";
import { systemClock } from "../../../../src/model/cluster/clock.ts";
import { unavailable } from "../../../../src/model/errors.ts";
import type { Connection, Driver } from "../../../../src/store/db.ts";
import { sqlite } from "../../../../src/store/sqlite/dialect.ts";
import { connect } from "../../../../src/store/sqlite/statements.ts";
import { kernel, type Process } from "../kernel.ts";
import { Spells } from "../spells.ts";

const outage = () => unavailable("database_unavailable", text("The database is away.", "База данных недоступна."));

export class Database {
  static current: Database;
  /** All polls but the shortest take at least this long, so that days can be played. */
  poll_ms = 0;
  /** Whether its one instance takes it for a SQLite file, which no other can open. */
  alone = false;
  readonly spells = new Spells<"away" | "slow" | "deaf" | "answers lost" | "slow to write">();
  /** Statements in transactions, and the rows that they read. */
  readonly work = { statements: 0, rows: 0 };
  /** Each is called once, when that process next commits a change and has not heard so yet. */
  readonly atCommit = new Map<Process, () => void>();
  private file = new Sqlite(":memory:");
  private direct = connect(this.file);
  private readonly hearers = new Map<Process, (hint) => void>();
  /** Ends the open transaction, if there is one. */
  private abort: (() => void) | null = null;
  private holder: Process | null = null;
  private waiting: (() => void)[] = [];

  constructor(readonly trip_ms: number) {
    Database.current = this;
  }

  async backUp(): Promise<Buffer> {
    await this.idle();
    return this.file.serialize();
  }

  async restore(backup: Buffer): Promise<void> {
    await this.idle();
    this.file.close();
    this.file = new Sqlite(backup);
    this.direct = connect(this.file);
  }

  close(): void {
    this.file.close();
  }

  driverFor(process: Process): Driver {
    // The server ends the transaction of a client that is dead or idle.
    for (const name of ["exit", "freeze"]) process.on(name, () => this.holder === process && this.abort?.());
    const transaction = (work) =>
      new Promise((resolve, reject) => {
        const delay = this.spells.has("slow to write", process) ? 20 * this.trip_ms : 0;
        this.send(process, () => this.transact(process, work, resolve, reject), delay);
      });
    const query = (sql, values, lists) =>
      new Promise((resolve, reject) =>
        this.send(process, () => {
          if (this.spells.has("away", process)) return reject(outage());
          try {
            const result = this.direct.query(sql, values, lists);
            // An answer is often old by the time that it is read.
            if (process.random.chance(0.3)) process.after(this.trip(process), () => resolve(result));
            else resolve(result);
          } catch (error) {
            reject(error);
          }
        }),
      );
    return {
      dialect: sqlite,
      alone: this.alone,
      clock: {
        ...systemClock,
        now: () => kernel.now,
        poll: (ms, act) => systemClock.after(ms < 300 ? ms : Math.max(ms, this.poll_ms), act),
      },
      connection: {
        query,
        insert: (...values) => transaction((connection) => connection.insert(...values)),
        update: (...values) => transaction((connection) => connection.update(...values)),
      },
      transaction,
      problem: () => null,
      hint: (hint) => {
        for (const [other, hear] of this.hearers)
          if (other !== process && other.alive && !this.spells.has("deaf", other) && !this.spells.has("away", other))
            other.after(this.trip(other), () => hear(hint));
      },
      onHint: (hear) => void this.hearers.set(process, hear),
      close: async () => void this.hearers.delete(process),
    } as Driver;
  }

  private async idle(): Promise<void> {
    while (this.abort) await new Promise<void>((resolve) => this.waiting.push(() => kernel.outside.after(0, resolve)));
  }

  private trip(process: Process): number {
    return process.random.next() * (this.spells.has("slow", process) ? 150 : this.trip_ms);
  }

  /** Chance decides whose request arrives first. One transaction is open at a time, and all else waits for it. */
  private send(process: Process, arrive: () => void, delay = 0): void {
    const knock = () => (this.abort ? void this.waiting.push(() => process.after(0, knock)) : arrive());
    process.after(delay + this.trip(process), knock);
  }

  private async transact(process: Process, work, resolve, reject): Promise<void> {
    if (this.spells.has("away", process)) return reject(outage());
    const { direct, work: counts } = this;
    let [open, changed] = [true, false];
    const end = (how: string) => {
      if (!open) throw outage();
      direct.query(how, []);
      [open, this.abort, this.holder] = [false, null, null];
      for (const wake of this.waiting.splice(0)) wake();
    };
    const counted = (name: keyof Connection) => (first, second, third) => {
      if (!open) throw outage();
      counts.statements++;
      changed ||= name !== "query" || !first.startsWith("select");
      const result = direct[name](first, second, third);
      if (name === "query") result.then(({ rows }) => (counts.rows += rows.length));
      return result;
    };
    [this.abort, this.holder] = [() => end("rollback"), process];
    direct.query("begin", []);
    try {
      const connection = { query: counted("query"), insert: counted("insert"), update: counted("update") };
      const result = await work(connection, kernel.now);
      end("commit");
      const lost = changed && this.spells.has("answers lost", process) && process.random.chance(0.3);
      process.after(this.trip(process), () => (lost ? reject(outage()) : resolve(result)));
      const strike = changed && this.atCommit.get(process);
      if (strike && this.atCommit.delete(process)) strike();
    } catch (error) {
      if (open) end("rollback");
      reject(error);
    }
  }
}

export const open = async () => Database.current.driverFor(kernel.current);
