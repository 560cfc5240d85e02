import { text } from "../../../language/text.ts";
import { conflict, type TickwellError } from "../../../model/errors.ts";
import type { Place } from "../../../model/files/file.ts";
import { same } from "../../../model/schedules/change.ts";
import { problemAt } from "../checks.ts";
import { type Holder, holds, mayReplace, sameImport, type WantedSet } from "../ownership.ts";
import type { KindPlan, Planning, ThingKind } from "./kind.ts";

/** A stored thing that goes by an id. With no owner, its source is the file that it was imported from. */
export interface Named<D> {
  id: string;
  definition: D;
  owner: string | null;
  source: string | null;
}

type Entry<D> = Place & Pick<Named<D>, "id" | "definition">;

interface Description<D> extends Pick<ThingKind<Named<D>, string>, "name" | "put" | "remove"> {
  /** What the set has of this kind. */
  wanted(planning: Planning, stored: Map<string, Named<D>>): Entry<D>[];
  stored(planning: Planning): Promise<Map<string, Named<D>>>;
  /** Throws a `TickwellError` if the entry can't be stored. `all` holds the things as they are going to be. */
  check?(planning: Planning, entry: Entry<D>, all: Map<string, D>): void;
  /** Gives the definition to store, if that depends on who sent it. */
  vet?(planning: Planning, definition: D, was: D | undefined): D | undefined;
  /** Whether a thing that has left the set passes to the console instead of being removed. */
  staysBehind?(planning: Planning, id: string): boolean;
}

/** The ownership rule for things that have an id and are few enough to list. */
export function namedKind<D extends object>(kind: Description<D>): ThingKind<Named<D>, string> {
  async function plan(planning: Planning): Promise<KindPlan<Named<D>, string>> {
    const { db, set, problems } = planning;
    const stored = await kind.stored(planning);
    const wanted = kind.wanted(planning, stored);
    const all = new Map([...stored.values(), ...wanted].map((each) => [each.id, each.definition]));
    const result: KindPlan<Named<D>, string> = { changes: [], put: [], remove: [], held: 0 };
    const put = (was: Named<D> | undefined, now: Named<D>): void => {
      result.put.push(now);
      const owners = was && was.owner !== now.owner ? ([was.owner, now.owner] as [string, string]) : undefined;
      if (owners || !same(was?.definition, now.definition))
        result.changes.push({
          kind: kind.name,
          id: now.id,
          before: was?.definition ?? null,
          after: now.definition,
          owners,
        });
    };

    for (const entry of wanted) {
      const { id } = entry;
      const [was, source] = [stored.get(id), set.sourceOf(entry)];
      const compare = (): void => {
        if (was) set.rights?.replace(id, was.definition);
        if (was && !mayReplace(db, set, was)) throw heldByAnother(id, was, set);
        const definition = kind.vet?.(planning, entry.definition, was?.definition) ?? entry.definition;
        const equal = same(was?.definition, definition);
        if (was?.source && source && set.owner === null && !equal && !set.take_over && !sameImport(was.source, source))
          throw broughtByAnother(id, was.source);
        kind.check?.(planning, entry, all);
        // An import that changes nothing leaves the thing to the file that brought it.
        const settled = equal && was?.owner === set.owner && (set.owner === null || was.source === source);
        if (!settled) put(was, { id, definition, owner: set.owner, source });
      };
      problems.push(...problemAt(entry, compare));
    }

    const staying = new Set(wanted.map((each) => each.id));
    for (const was of stored.values()) {
      if (!holds(db, set, was)) continue;
      const { id, definition } = was;
      result.held++;
      if (staying.has(id)) continue;
      if (kind.staysBehind?.(planning, id)) put(was, { id, definition, owner: null, source: null });
      else {
        result.remove.push(id);
        result.changes.push({ kind: kind.name, id, before: definition, after: null });
      }
    }
    return result;
  }
  return { name: kind.name, plan, put: kind.put, remove: kind.remove };
}

/** The error for a key or an id that the set may not replace. It names the owner. */
export function heldByAnother(id: string, { owner, source }: Holder, { via }: WantedSet): TickwellError {
  const file = source ? ` (${source})` : "";
  if (owner !== null)
    return conflict(
      "owned",
      text(`"${id}" belongs to "${owner}"${file}.`, `«${id}» принадлежит набору «${owner}»${file}.`),
    );
  const option = via === "sync" ? "take_over" : "--take-over";
  const [en, ru] =
    via === "serve"
      ? ["Delete it there, or choose another name.", "Удалите его там или выберите другое имя."]
      : [`To claim it, use ${option}.`, `Чтобы забрать его, укажите ${option}.`];
  return conflict("owned", text(`"${id}" belongs to the console. ${en}`, `«${id}» принадлежит консоли. ${ru}`));
}

const broughtByAnother = (id: string, file: string): TickwellError =>
  conflict(
    "owned",
    text(
      `"${id}" was imported from ${file}, and this one differs. Choose another id, or replace it with \`tickwell import --take-over\`.`,
      `«${id}» импортирован из ${file} и отличается от этого. Выберите другой id или замените его: \`tickwell import --take-over\`.`,
    ),
  );
