import { onTestFinished } from "vitest";
import { freshDatabase } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";
import { startWire } from "../support/wire.ts";

/** Two instances on one clock, `a` reaching the database through a wire that can fail. */
export async function pair(script, options = {}) {
  const database = await freshDatabase("postgres");
  const wire = await startWire(database);
  onTestFinished(wire.close);
  const a = await openScheduler("postgres", { lease_seconds: 30, ...options, database: wire.url });
  const b = await a.another({ instance_id: "b", database });
  for (const each of [a, b]) each.script("job", script);
  return { a, b, wire };
}
