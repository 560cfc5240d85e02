import { randomInt } from "node:crypto";
import { createServer } from "node:net";

/** For programs that can't listen on port 0. Below the ephemeral range, so no outgoing connection takes it meanwhile. */
export async function freePort(): Promise<number> {
  const port = randomInt(10_000, 32_000);
  const free = await new Promise((resolve) => {
    const server = createServer().once("error", () => resolve(false));
    server.listen(port, "127.0.0.1", () => server.close(() => resolve(true)));
  });
  return free ? port : freePort();
}
