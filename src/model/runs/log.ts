/** A piece of what an attempt printed. */
export interface LogChunk {
  run_id: number;
  attempt: number;
  /**
   * When the attempt began. An attempt that a breaker paused starts again under the same number, and this tells the two
   * apart.
   */
  started_at: number;
  /** Where it lies in all that was printed, in bytes. A gap between chunks is what was dropped. */
  position: number;
  size: number;
  text: string;
}

/** New chunks of one attempt's log. A log keeps its head and its tail, so what lies between these positions goes. */
export interface LogWrite extends Pick<LogChunk, "run_id" | "attempt" | "started_at"> {
  chunks: LogChunk[];
  head_end: number;
  tail_start: number;
}
