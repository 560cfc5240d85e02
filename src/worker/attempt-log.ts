import { MAX_LOG_BYTES } from "../model/runs/attempt.ts";
import type { LogChunk, LogWrite } from "../model/runs/log.ts";
import type { Run } from "../model/runs/run.ts";

const PIECES = /.{1,4096}/gsu;
const CHUNK_BYTES = 16 * 1024;

/** What an attempt has printed and the database doesn't have yet. Here as there, only the head and the tail are kept. */
export class AttemptLog {
  private readonly key: Pick<LogChunk, "run_id" | "attempt" | "started_at">;
  private chunks: LogChunk[] = [];
  /** The chunk that may still grow: one that is being stored may not. */
  private open: LogChunk | null = null;
  private position = 0;
  private head_end = 0;

  constructor(run: Run) {
    this.key = { run_id: run.id, attempt: run.attempt, started_at: run.started_at ?? 0 };
  }

  get unsaved(): boolean {
    return this.chunks.length > 0;
  }

  write(text: string): void {
    for (const [piece] of text.matchAll(PIECES)) {
      const size = Buffer.byteLength(piece);
      const inHead = this.position === this.head_end && this.position + size <= MAX_LOG_BYTES / 2;
      // No chunk spans the end of the head.
      if (!this.open || this.open.size + size > CHUNK_BYTES || (!inHead && this.position === this.head_end)) {
        this.open = { ...this.key, position: this.position, size: 0, text: "" };
        this.chunks = [...this.chunks.filter((chunk) => this.keeps(chunk)), this.open];
      }
      this.open.text += piece;
      this.open.size += size;
      this.position += size;
      if (inHead) this.head_end = this.position;
    }
  }

  drop(bytes: number): void {
    this.position += bytes;
    this.open = null;
  }

  /** What is to be stored now. It is kept until `saved` is called with it. */
  pending(): LogWrite {
    this.open = null;
    return { ...this.key, chunks: this.chunks, head_end: this.head_end, tail_start: this.tail_start };
  }

  saved({ chunks }: LogWrite): void {
    this.chunks = this.chunks.filter((chunk) => !chunks.includes(chunk));
  }

  private get tail_start(): number {
    return this.position - (MAX_LOG_BYTES - this.head_end);
  }

  private keeps(chunk: LogChunk): boolean {
    return chunk.position < this.head_end || chunk.position >= this.tail_start;
  }
}
