import type { Socket } from "node:net";
import { converse, type FromKeeper, type KeeperCall, type ToKeeper } from "./protocol.ts";

export interface CallAnswer {
  /** The number of the call. */
  id: number;
  value?: Extract<ToKeeper, { type: "answer" }>["value"];
}

/** A keeper's line to whichever worker has it now, if any has. */
export class WorkerLine {
  private socket: Socket | null = null;
  private write: (message: FromKeeper) => void = () => {};
  private readonly calls = new Map<number, (answer: CallAnswer | null) => void>();
  private next_id = 0;

  get connected(): boolean {
    return this.socket !== null;
  }

  /** Only one process at a time holds the data folder, so a new worker means that the last one is gone. */
  attach(socket: Socket, receive: (message: ToKeeper) => void, onGone: () => void): void {
    this.socket?.destroy();
    this.failCalls();
    this.socket = socket;
    this.write = converse<ToKeeper, FromKeeper>(socket, (message) => {
      if (message.type !== "answer") receive(message);
      else this.settle(message.id, message.ok ? message : null);
    }).send;
    socket.once("close", () => {
      if (this.socket !== socket) return;
      this.socket = null;
      this.failCalls();
      onGone();
    });
  }

  send(message: FromKeeper): void {
    this.write(message);
  }

  /** Null if no worker is there, or it can't reach the cluster. */
  call(key: string, call: KeeperCall): Promise<CallAnswer | null> {
    if (!this.socket) return Promise.resolve(null);
    const id = this.next_id++;
    this.send({ type: "call", id, key, call });
    return new Promise((resolve) => this.calls.set(id, resolve));
  }

  private settle(id: number, answer: CallAnswer | null): void {
    this.calls.get(id)?.(answer);
    this.calls.delete(id);
  }

  private failCalls(): void {
    for (const id of this.calls.keys()) this.settle(id, null);
  }
}
