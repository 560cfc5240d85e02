import type { Group } from "./group.ts";
import type { Reply } from "./protocol.ts";

const HALF_LOG = 512 * 1024;
const FLUSH_MS = 250;

/** A job in progress: its output on the way to the server, and the means to stop it. */
export class Running {
  stopping = false;
  readonly #id: number;
  readonly #graceMs: number;
  readonly #send: (reply: Reply, sent?: () => void) => void;
  #group: Group | undefined;
  #killTimer: NodeJS.Timeout | undefined;
  #headLeft = HALF_LOG;
  #tail: Buffer | undefined;
  #tailSize = 0;
  #dropped = 0;
  #flushTimer: NodeJS.Timeout | undefined;

  constructor(id: number, graceMs: number, send: (reply: Reply, sent?: () => void) => void) {
    this.#id = id;
    this.#graceMs = graceMs;
    this.#send = send;
  }

  attach(group: Group): void {
    this.#group = group;
    group.onOutput = (bytes) => this.#output(bytes);
  }

  stop(): void {
    if (this.stopping) return;
    this.stopping = true;
    this.#group?.signal("SIGTERM");
    this.#killTimer = setTimeout(() => this.kill(), this.#graceMs);
  }

  kill(): void {
    this.stopping = true;
    this.#group?.signal("SIGKILL");
  }

  finish(): void {
    if (this.#group) this.#group.onOutput = null;
    clearTimeout(this.#killTimer);
    clearTimeout(this.#flushTimer);
    this.#flush();
  }

  /** The head goes as it comes. After it only the latest bytes are kept, so a flood never reaches the server. */
  #output(bytes: Buffer): void {
    const head = bytes.subarray(0, this.#headLeft);
    this.#headLeft -= head.length;
    if (head.length > 0) this.#send({ type: "output", id: this.#id, dropped: 0, data: head });
    if (head.length === bytes.length) return;

    this.#tail ??= Buffer.allocUnsafe(4 * HALF_LOG);
    if (this.#tailSize + bytes.length > this.#tail.length) this.#trim(this.#tail);
    this.#tailSize += bytes.copy(this.#tail, this.#tailSize, head.length);
    this.#flushTimer ??= setTimeout(() => this.#flush(), FLUSH_MS);
  }

  #trim(tail: Buffer): void {
    const excess = Math.max(0, this.#tailSize - HALF_LOG);
    tail.copyWithin(0, excess, this.#tailSize);
    this.#tailSize -= excess;
    this.#dropped += excess;
  }

  #flush(): void {
    if (!this.#tail || this.#tailSize === 0) return;
    this.#trim(this.#tail);
    const [dropped, data] = [this.#dropped, this.#tail.subarray(0, this.#tailSize)];
    this.#dropped = this.#tailSize = 0;
    // No next flush until this one has left: a server that doesn't read must not make the runner grow.
    this.#send({ type: "output", id: this.#id, dropped, data }, () => {
      this.#flushTimer = this.#tailSize > 0 ? setTimeout(() => this.#flush(), FLUSH_MS) : undefined;
    });
  }
}
