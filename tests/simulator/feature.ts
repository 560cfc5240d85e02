import type { Life, Outcome, Tick } from "./judge/outcome.ts";
import type { Step } from "./step.ts";

export type Move = (step: Step) => unknown;

/** Stories are told in seconds, with every poll, or in days, for calendars and what else needs them. */
export type Tempo = "seconds" | "days";

/** Something that people use, or a kind of fault. Each file of features/ and faults/ exports one. */
export interface Feature {
  name: string;
  /** The share of stories that have it. Default 0.4. */
  share?: number;
  /** If it has a place in only one kind of story. */
  tempo?: Tempo;
  /** Set for the files of faults/. */
  fault?: boolean;
  /** If its stories should last longer than the usual 20 beats. */
  beats?: number;
  /** Done once, before the story's moves. */
  setUp?: Move;
  /** Fields that any schedule may get when it is made or edited. This is how a feature meets all the others. */
  fields?: (step: Step) => object | undefined;
  /** What people do, or what goes wrong. Each happens a few times, at any moment. */
  moves?: Record<string, Move>;
  /** Moves that change definitions. These are also made to race each other. */
  edits?: Record<string, Move>;
  /** How often a move happens at most. Default 2. Some stories multiply any figure but 1. */
  most?: Record<string, number>;
  /** Once the faults are over, ends the waits that only a person can end. */
  calm?: Move;
  /** How it changes the ticks that a schedule's timing gives. */
  ticks?: (ticks: Tick[], life: Life, outcome: Outcome) => Tick[];
  /** What it promises. It is asked about every story, and calls `outcome.object` for what is wrong. */
  judge?: (outcome: Outcome) => unknown;
}
