// Loaded into a server under test, ahead of its own code.
import Module from "node:module";

const skew = Number(process.env.CHAOS_SKEW_MS ?? 0);
const RealDate = Date;
globalThis.Date = new Proxy(RealDate, {
  construct: (target, values) => (values.length > 0 ? new target(...values) : new target(RealDate.now() + skew)),
  get: (target, name) => (name === "now" ? () => RealDate.now() + skew : Reflect.get(target, name)),
});

// Takes a safeguard out, to show that the checker notices: the comparison in the cursor's compare-and-set, or a
// takeover's regard for the attempts that the worker still has.
const BREAKS = {
  fence: ["(cursor, cursors.get(schedule.id))", "(cursor, { ...cursor, version: cursors.get(schedule.id)?.version })"],
  takeover: ["(locked, (run) => has.has(", "(locked, (run) => false && has.has("],
};
const breaks = process.env.CHAOS_BROKEN?.split(",").map((name) => BREAKS[name]);
if (breaks && process.argv[2] === "serve") {
  const compile = Module.prototype._compile;
  Module.prototype._compile = function (source, ...rest) {
    const tampered = breaks.reduce((text, [sound, broken]) => text.replace(sound, broken), source);
    return compile.call(this, tampered, ...rest);
  };
}
