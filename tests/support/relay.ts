import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";

/** A loopback relay between an agent and its servers, which can fail as a network does. */
export async function startRelay(target: string) {
  const { port, pathname } = new URL(target);
  const relay = {
    url: "",
    /** `cut` refuses every request, and `silent` swallows them. */
    state: "open" as "open" | "cut" | "silent",
    /** Whether to lose this answer, after the server has carried the request out. */
    loses: (_operation: string, _answer: string): boolean => false,
    cut() {
      relay.state = "cut";
      server.closeAllConnections();
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  const server = createServer((incoming, outgoing) => {
    if (relay.state === "cut") incoming.socket.destroy();
    if (relay.state !== "open") return;
    const { url: path = "", method, headers } = incoming;
    const onward = request({ host: "127.0.0.1", port, path, method, headers, agent: false }, async (answer) => {
      const body = await answer.toArray().then(Buffer.concat, () => null);
      if (relay.state === "silent") return;
      if (!body || relay.loses(String(path.split("/").at(-1)), String(body))) outgoing.destroy();
      else outgoing.writeHead(Number(answer.statusCode), { ...answer.headers, connection: "keep-alive" }).end(body);
    });
    onward.on("error", () => outgoing.destroy());
    outgoing.on("close", () => onward.destroy());
    incoming.pipe(onward);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  relay.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${pathname}`;
  return relay;
}
export type Relay = Awaited<ReturnType<typeof startRelay>>;
