// Sockets between the processes of one host, as from a worker to its keeper.

import { EventEmitter } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { kernel, type Process } from "../kernel.ts";

export * from "node:net";

const TRIP_MS = 0.1;

export class Socket extends EventEmitter {
  writable = true;
  destroyed = false;
  private peer?: Socket;
  private owner = kernel.current;

  constructor(options?: { fd: number }) {
    super();
    if (options) Socket.join(this, inherited.get(kernel.current) as Socket);
  }

  static join(near: Socket, far: Socket): void {
    [near.peer, far.peer] = [far, near];
    for (const end of [near, far]) end.owner.once("exit", () => end.destroy());
  }

  setEncoding = () => this;
  cork = () => {};
  uncork = () => {};
  ref = () => this;
  unref = () => this;

  write(text: string): boolean {
    // A child opens its end a moment after it is spawned.
    kernel.outside.after(TRIP_MS, () => {
      const { peer } = this;
      peer?.owner.after(0, () => peer.destroyed || peer.emit("data", text));
    });
    return true;
  }

  end(): this {
    return this.destroy();
  }

  destroy(): this {
    if (this.destroyed) return this;
    [this.destroyed, this.writable] = [true, false];
    this.owner.after(0, () => this.emit("close"));
    kernel.outside.after(TRIP_MS, () => this.peer?.owner.after(0, () => this.peer?.destroy()));
    return this;
  }
}

/** The parent's end of each child's descriptor 3. */
export const inherited = new WeakMap<Process, Socket>();
const listening = new WeakMap<Process, Server[]>();

class Server extends EventEmitter {
  /** A socket's file names its process and server, so that it can be moved with its folder. A port needs nothing. */
  listen(address: string | number): this {
    if (typeof address === "string") {
      const others = listening.get(kernel.current) ?? [];
      writeFileSync(address, `${kernel.current.pid} ${others.length}`);
      listening.set(kernel.current, [...others, this]);
    }
    setImmediate(() => this.emit("listening"));
    return this;
  }

  close(): this {
    setImmediate(() => this.emit("close"));
    return this;
  }

  unref = () => this;
}

export const createServer = (accept) => new Server().on("connection", accept);

export function connect(path: string): Socket {
  const [near, caller] = [new Socket(), kernel.current];
  const [pid, index] = existsSync(path) ? readFileSync(path, "utf8").split(" ").map(Number) : [null];
  const owner = kernel.processes.find((each) => each.pid === pid && each.alive && each.computer === caller.computer);
  if (!owner) {
    const code = pid === null ? "ENOENT" : "ECONNREFUSED";
    caller.after(TRIP_MS, () => near.emit("error", Object.assign(new Error(`connect ${code}`), { code })));
    return near;
  }
  const far = Object.assign(new Socket(), { owner });
  Socket.join(near, far);
  caller.after(0, () => near.emit("connect"));
  owner.after(TRIP_MS, () => listening.get(owner)?.[index].emit("connection", far));
  return near;
}
