// Loaded into a server under test, ahead of its own code.
import pg from "pg";

const skew = Number(process.env.CHAOS_SKEW_MS ?? 0);
const RealDate = Date;
globalThis.Date = new Proxy(RealDate, {
  construct: (target, values) => (values.length > 0 ? new target(...values) : new target(RealDate.now() + skew)),
  get: (target, name) => (name === "now" ? () => RealDate.now() + skew : Reflect.get(target, name)),
});

// Takes the comparison out of the cursor's compare-and-set, to show that the checker notices.
if (process.env.CHAOS_BREAK_FENCE) {
  const { query } = pg.Client.prototype;
  pg.Client.prototype.query = function (sql, ...rest) {
    const broken = typeof sql === "string" ? sql.replace("c.next_at is not distinct from", "0 is distinct from") : sql;
    return query.call(this, broken, ...rest);
  };
}
