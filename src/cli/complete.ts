import type { Argument, Command, Option } from "commander";
import type { List } from "../model/views/common.ts";
import type { ScheduleView } from "../model/views/schedules.ts";
import { get } from "./client.ts";
import { subcommandOf } from "./help.ts";
import { shellWord } from "./show/words.ts";

// What a shell offers at Tab. It is read from the commands' own definitions, so a new command or flag needs nothing here.

export type Completion = { word: string; about?: string };

/** Where the cursor is: in which command, and in the value of which flag or in which argument. */
type TypedSoFar = { command: Command; flag?: Option; argument?: Argument; flagsEnded: boolean };

const flagsOf = (command: Command): Option[] => [
  ...command.options,
  ...(command.parent ? flagsOf(command.parent) : []),
];

function placeAfter(program: Command, words: string[]): TypedSoFar {
  let [command, given, flagsEnded] = [program, 0, false];
  let flag: Option | undefined;
  for (const word of words) {
    if (flag) flag = undefined;
    else if (word === "--") flagsEnded = true;
    else if (word.startsWith("-") && !flagsEnded)
      flag = flagsOf(command).find(({ long, short, required }) => required && (long === word || short === word));
    else {
      const next = subcommandOf(command, word);
      if (next) command = next;
      else given += 1;
    }
  }
  return { command, flag, argument: command.registeredArguments[given], flagsEnded };
}

const commandsOf = (parent: Command): Completion[] =>
  parent.commands.map((command) => ({ word: command.name(), about: command.description() }));

/** Keys that would need quoting are left out, so that nothing a shell obeys is typed for the user. */
async function keysLike(typed: string, deleted: boolean): Promise<Completion[]> {
  const query = { q: typed || null, state: deleted ? "deleted" : null, limit: 200 };
  const { items } = await get<List<ScheduleView>>("/schedules", query).catch(() => ({ items: [] }));
  return items.flatMap(({ key }) => (key && shellWord(key) === key ? [{ word: key }] : []));
}

async function completionsAt(
  { command, flag, argument, flagsEnded }: TypedSoFar,
  typed: string,
): Promise<Completion[]> {
  const choices = (flag ?? argument)?.argChoices?.map((word) => ({ word })) ?? [];
  if (flag) return choices;
  if (typed.startsWith("-") && !flagsEnded)
    return command
      .createHelp()
      .visibleOptions(command)
      .flatMap(({ long, description }) => (long ? [{ word: long, about: description }] : []));
  if (command.name() === "help" && command.parent) return commandsOf(command.parent);
  if (argument?.name().startsWith("schedule")) return keysLike(typed, command.name() === "restore");
  return [...commandsOf(command), ...choices];
}

/** `words` follow "tickwell", and the last is the one being typed. With no offer, the shell completes file names. */
export async function complete(program: Command, words: string[]): Promise<Completion[]> {
  const typed = words.at(-1) ?? "";
  const offers = await completionsAt(placeAfter(program, words.slice(0, -1)), typed);
  return offers.filter(({ word }) => word.startsWith(typed));
}
