import type { Engine } from "../engine/engine.ts";
import type { Language } from "../language/text.ts";
import type { Actor } from "../model/access/access.ts";

/** The first argument of every operation. The rest is untrusted input, which the operation checks itself. */
export interface Context {
  engine: Engine;
  actor: Actor;
  language: Language;
}
