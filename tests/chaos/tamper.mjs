// Loaded into a server under test, ahead of its own code.
import { register } from "node:module";

const skew = Number(process.env.CHAOS_SKEW_MS ?? 0);
const RealDate = Date;
globalThis.Date = new Proxy(RealDate, {
  construct: (target, values) => (values.length > 0 ? new target(...values) : new target(RealDate.now() + skew)),
  get: (target, name) => (name === "now" ? () => RealDate.now() + skew : Reflect.get(target, name)),
});

// Takes the comparison out of the cursor's compare-and-set, to show that the checker notices.
const hook = `export async function load(url, context, next) {
  const loaded = await next(url, context);
  if (!url.endsWith("/engine/ticks/commit.js")) return loaded;
  return { ...loaded, source: String(loaded.source).replace("place.next_at === cursor", "true") };
}`;
if (process.env.CHAOS_BREAK_FENCE) register(`data:text/javascript,${encodeURIComponent(hook)}`);
