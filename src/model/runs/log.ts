// What an attempt leaves behind: its log and its files. Both travel and are stored in chunks, so no process holds either
// whole.

export const MAX_LOG_BYTES = 100 * 2 ** 20;
/** What is kept of the end of a log that is too long, and of both ends of one that `storage_limit` has cut. */
export const LOG_END_BYTES = 512 * 1024;
/** A log is compressed, and a file is divided, in blocks of about this size. */
export const BLOCK_BYTES = 64 * 1024;
/** No chunk is larger. */
export const MAX_CHUNK_BYTES = 2 * BLOCK_BYTES;
export const MAX_FILES = 1000;
export const MAX_FILES_BYTES = 100 * 2 ** 20;

export interface OfAttempt {
  run_id: number;
  attempt: number;
  /**
   * When the attempt began. An attempt that a breaker paused starts again under the same number, and this tells the two
   * apart.
   */
  started_at: number;
}

/** A piece of what an attempt printed. */
export interface LogChunk extends OfAttempt {
  /** Where it lies in all that was printed, in bytes. A gap between chunks is what was dropped. */
  position: number;
  size: number;
  text: string;
  /** A whole block has this and no `text`. It takes the place of the small chunks that showed it while it grew. */
  packed?: string | null;
}

export interface FileChunk {
  name: string;
  /** The size of the whole file. */
  total: number;
  position: number;
  size: number;
  packed: string;
  /** 1 if a secret has been found in the file, in this chunk or before it. */
  secret: 0 | 1;
}

/** New chunks of one attempt. */
export interface LogWrite extends OfAttempt {
  chunks: LogChunk[];
  /** The unfinished last line, which may yet be redrawn. It replaces the last draft, and an empty one removes that. */
  draft?: { position: number; text: string };
  files?: FileChunk[];
}

/** The stored files that an attempt is given: an upstream run's by its `key`, or with null an earlier attempt's. */
export interface FileSource extends OfAttempt {
  key: string | null;
  /** `storage_limit` has removed them. */
  gone: boolean;
}

/** Asks for the next few chunks of an attempt's files. */
export interface FilesRequest extends OfAttempt {
  after?: Pick<FileChunk, "name" | "position">;
}

/** A line up to its last carriage return that has something to draw after it. Colours alone draw nothing. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's codes begin with one
const DRAWN_OVER = /(?<![^\n])[^\n]*\r(?=(?:\x1b\[[\d;?]*[a-zA-Z])*[^\r\n\x1b])/g;

/** Each line as it last stood. */
export const asItStood = (text: string): string => (text.includes("\r") ? text.replace(DRAWN_OVER, "") : text);
