import { z } from "zod";
import { type Text, text } from "../../language/text.ts";
import { saying } from "../validate.ts";

// The rules of teams that don't depend on who is asking.

export const teamName = z
  .string()
  .max(64)
  .refine(
    (value) => /^[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u.test(value),
    saying(
      text(
        'A team\'s name is made of letters, digits, "-", "_" and ".", and begins with a letter or a digit.',
        "Имя команды состоит из букв, цифр, «-», «_» и «.» и начинается с буквы или цифры.",
      ),
    ),
  );

export const confined = z
  .boolean()
  .optional()
  .describe("It runs only on its team's agents, and reads only its secrets");

/** Separates a team's name from a thing's. No team's name can contain it, so the names of two teams never collide. */
const WITHIN = " › ";

/** How a group, a dedupe key, a partition or a breaker's target is stored, so that each team has its own. */
export const ownName = (team: string | null, name: string): string => (team === null ? name : team + WITHIN + name);

export const ownNameOrNull = (team: string | null, name: string | null): string | null => name && ownName(team, name);

/** The name as it was given. */
export const givenName = (team: string | null, stored: string): string =>
  team !== null && stored.startsWith(team + WITHIN) ? stored.slice((team + WITHIN).length) : stored;

export const teamOfName = (stored: string): string | null =>
  stored.includes(WITHIN) ? stored.slice(0, stored.indexOf(WITHIN)) : null;

interface Lendable {
  team?: string | null;
  shared?: boolean;
}

/** Whether a team's schedules, jobs, rules and steps may run a script. Those with no team have `team` null. */
export const isUsableBy = (script: Lendable, team: string | null): boolean =>
  script.team ? script.team === team : team === null || script.shared === true;

export function notUsable(id: string, { team: owner }: Lendable): Text {
  return owner
    ? text(
        `"${id}" belongs to the team "${owner}", and only that team's work can run it.`,
        `Скрипт «${id}» принадлежит команде «${owner}», и запускать его может только она.`,
      )
    : text(
        `"${id}" has no team. A team can run it only if it is marked as shared.`,
        `У скрипта «${id}» нет команды. Команда может запускать его, только если он помечен как shared.`,
      );
}

export const noAgentOf = (team: string): Text =>
  text(
    `It runs only on agents of the team "${team}", and there is none that can run it.`,
    `Это выполняется только на агентах команды «${team}», а подходящего агента нет.`,
  );

export const CONFINED_NEEDS_TEAM = text(
  "Applies only with a team. Set it to false to let the server run this.",
  "Действует только вместе с team. Чтобы это выполнял сервер, задайте false.",
);
