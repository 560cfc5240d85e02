import { type Text, text } from "../../language/text.ts";

/** Years, both included. */
export interface YearRange {
  from: number;
  to: number;
}

/** What one of a calendar's files says. */
export interface FileDates {
  /** By day: the name of a day off, or null for a working day. */
  days: Map<number, Text | null>;
  /** The years that it has dates for. */
  years: number[];
  /** It has an event that repeats without end. */
  endless: boolean;
  warnings: Text[];
}

export const atLine = (file: string, line: number | null, { en, ru }: Text): Text => {
  const place = line === null ? file : `${file}:${line}`;
  return text(`${place}: ${en}`, `${place}: ${ru}`);
};

/** Ends the reading of a file. */
export class BadLine extends Error {
  readonly line: number | null;
  readonly text: Text;

  constructor(line: number | null, message: Text) {
    super(message.en);
    this.line = line;
    this.text = message;
  }
}
