import type { Group } from "./group.ts";
import type { Reply } from "./protocol.ts";

const HALF_LOG = 512 * 1024;
const FLUSH_MS = 250;
/** Nobody reads a flood as it comes, and each flush leaves the server garbage to collect. */
const FLOOD_FLUSH_MS = 2000;

/** 0xFF decodes to U+FFFD. Replacing NUL in the decoded text would cost the server far more. */
const withoutNul = (bytes: Uint8Array): Uint8Array => (bytes.includes(0) ? bytes.map((byte) => byte || 0xff) : bytes);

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
    if (head.length > 0) this.#send({ type: "output", id: this.#id, dropped: 0, data: withoutNul(head) });
    if (head.length === bytes.length) return;

    this.#tail ??= Buffer.allocUnsafe(4 * HALF_LOG);
    if (this.#tailSize + bytes.length > this.#tail.length) this.#trim(this.#tail);
    this.#tailSize += bytes.copy(this.#tail, this.#tailSize, head.length);
    this.#flushTimer ??= this.#flushIn(FLUSH_MS);
  }

  #flushIn(ms: number): NodeJS.Timeout {
    return setTimeout(() => {
      if (this.#tailSize > 0) this.#flush();
      else this.#flushTimer = undefined;
    }, ms);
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
    const [dropped, data] = [this.#dropped, withoutNul(this.#tail.subarray(0, this.#tailSize))];
    this.#dropped = this.#tailSize = 0;
    // No next flush until this one has left: a server that doesn't read must not make the runner grow.
    this.#send({ type: "output", id: this.#id, dropped, data }, () => {
      this.#flushTimer =
        this.#tailSize > 0 || dropped > 0 ? this.#flushIn(dropped > 0 ? FLOOD_FLUSH_MS : FLUSH_MS) : undefined;
    });
  }
}
