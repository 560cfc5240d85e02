import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** A loopback relay in front of PostgreSQL that can fail as a network does. */
export async function startWire(database: string) {
  let target = new URL(database);
  const sockets = new Set<Socket>();
  const muted = new Set<Socket>();
  let down = false;
  let silent = false;
  let trap: { after: string; delivered: boolean; sprung: () => void } | null = null;

  const server = createServer({ allowHalfOpen: true }, (client) => {
    if (down) return void client.destroy();
    const upstream = connect(Number(target.port || 5432), target.hostname);
    for (const socket of [client, upstream]) {
      sockets.add(socket.setNoDelay());
      socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    }
    client.on("end", () => muted.has(client) || client.end());
    client.on("close", () => upstream.end());
    upstream.on("close", () => client.destroy());
    upstream.on("data", (data) => client.destroyed || muted.has(client) || client.write(data));
    if (silent) muted.add(client);

    let armed = false;
    client.on("data", (data) => {
      if (muted.has(client)) return;
      if (data.includes("begin isolation")) armed = false;
      if (trap && data.includes(trap.after)) armed = true;
      if (!trap || !armed || !data.includes("commit\0")) return void upstream.write(data);
      if (trap.delivered) upstream.write(data);
      client.destroy();
      trap.sprung();
      trap = null;
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cutAll = () => {
    for (const socket of sockets) socket.destroy();
  };

  return {
    url: Object.assign(new URL(database), { hostname: "127.0.0.1", port: (server.address() as AddressInfo).port }).href,
    /** Cuts the next transaction that has sent `after`, at its commit: which the server gets, or doesn't. */
    cutCommit: (after: string, delivered = true) =>
      new Promise<void>((sprung) => {
        trap = { after, delivered, sprung };
      }),
    /** The open connections carry nothing more, and are never closed. With `all`, the same goes for new ones. */
    mute(all = false) {
      silent = all;
      for (const socket of sockets) muted.add(socket);
    },
    /** New connections go to another server. */
    leadTo(url: string, { cut = true } = {}) {
      target = new URL(url);
      if (cut) cutAll();
    },
    setDown(value: boolean) {
      down = value;
      if (down) cutAll();
    },
    close() {
      server.close();
      cutAll();
    },
  };
}
