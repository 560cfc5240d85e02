import { type Context, createContext, Script } from "node:vm";

// Users' expressions and schemas are evaluated on the server's only thread, where nothing else moves meanwhile.

export const TIME_LIMIT_MS = 500;

export class TooSlow extends Error {}

let stage: { context: Context; script: Script } | undefined;

/**
 * Runs `work`, or throws `TooSlow` once it has used the processor for too long. `work` may be cut off at any point and
 * started again, so it must change nothing that outlives it. A call costs about 0.1 ms.
 */
export function withinTimeLimit<T>(work: () => T): T {
  stage ??= { context: createContext(), script: new Script("work()") };
  const { context, script } = stage;
  for (let timeout = TIME_LIMIT_MS; ; timeout *= 2) {
    const before = process.cpuUsage();
    try {
      context.work = work;
      return script.runInContext(context, { timeout });
    } catch (error) {
      if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      // The timeout counts time on the clock. Work that mostly waited for a busy machine gets another go.
      const { user, system } = process.cpuUsage(before);
      if ((user + system) / 1000 >= TIME_LIMIT_MS / 2) throw new TooSlow(`it takes more than ${TIME_LIMIT_MS} ms`);
    } finally {
      context.work = undefined;
    }
  }
}
