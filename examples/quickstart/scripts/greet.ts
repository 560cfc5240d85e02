import type { ScriptContext } from "tickwell";

// It runs in a child process, with no build step. Throw to fail the run; what it returns is the run's result.
export default async function greet({ params, due_at, log }: ScriptContext<{ name?: string }>) {
  const late_ms = Date.now() - Date.parse(due_at);
  log(`Hello, ${params.name ?? "stranger"}! This run started ${late_ms} ms after its tick.`);
  return { late_ms };
}
