// Loaded into a server under test, ahead of its own code.
import { register } from "node:module";

const skew = Number(process.env.CHAOS_SKEW_MS ?? 0);
const RealDate = Date;
globalThis.Date = new Proxy(RealDate, {
  construct: (target, values) => (values.length > 0 ? new target(...values) : new target(RealDate.now() + skew)),
  get: (target, name) => (name === "now" ? () => RealDate.now() + skew : Reflect.get(target, name)),
});

// Takes a safeguard out, to show that the checker notices: the comparison in the cursor's compare-and-set, or a
// takeover's regard for the attempts that the worker still has.
const BREAKS = {
  fence: ["/engine/ticks/commit.js", "stored.next_at === cursor", "true"],
  takeover: ["/engine/cluster/leasing.js", "has.has(attemptKey(run))", "false"],
};
const breaks = process.env.CHAOS_BROKEN?.split(",").map((name) => BREAKS[name]);
const hook = `export async function load(url, context, next) {
  const loaded = await next(url, context);
  const [, sound, broken] = ${JSON.stringify(breaks)}.find(([file]) => url.endsWith(file)) ?? [];
  return sound ? { ...loaded, source: String(loaded.source).replace(sound, broken) } : loaded;
}`;
if (breaks && process.argv[2] === "serve") register(`data:text/javascript,${encodeURIComponent(hook)}`);
