import { type Command, Help, type Option } from "commander";
import { define } from "./define.ts";
import { badUsage } from "./error.ts";

// Help shows what someone with three cron jobs needs. All that is not listed here takes `tickwell help --all`.

const EVERYDAY_COMMANDS = [
  ...["serve", "init", "check", "preview"],
  ...["add", "list", "show", "edit", "pause", "resume", "rm", "import"],
  ...["run", "runs", "logs", "cancel", "why", "open"],
];

const TIMING = ["cron", "every", "daily", "weekly", "monthly", "once", "timezone", "missed"];
const SCHEDULE = [...TIMING, "script", "name", "env", "cwd", "timeout", "overlap", "retries", "json"];

/** The commands that have many flags. The others show all of theirs. */
const EVERYDAY_FLAGS: Record<string, string[]> = {
  "tickwell serve": ["database", "data-dir", "host", "port", "public-url", "timezone", "concurrency", "log-level"],
  "tickwell add": SCHEDULE,
  "tickwell edit": SCHEDULE,
  "tickwell preview": [...TIMING, "from", "count", "json"],
};

const pathOf = (command: Command): string => `${command.parent ? `${pathOf(command.parent)} ` : ""}${command.name()}`;

function isEverydayFlag(command: Command, option: Option): boolean {
  return option.name() === "help" || (EVERYDAY_FLAGS[pathOf(command)]?.includes(option.name()) ?? true);
}

/** Only the printed text is shortened. Commander's own hiding would also end its suggestions for typos. */
function shortHelp(command: Command, whole: Help): string {
  const flags = whole.visibleOptions(command);
  const commands = whole.visibleCommands(command);
  const shownFlags = flags.filter((option) => isEverydayFlag(command, option));
  const shownCommands = commands.filter((each) => command.parent || EVERYDAY_COMMANDS.includes(each.name()));
  const short = Object.assign(Object.create(whole), {
    visibleOptions: () => shownFlags,
    visibleCommands: () => shownCommands,
  });
  const text = Help.prototype.formatHelp.call(short, command, short);
  if (shownCommands.length < commands.length) return `${text}\nFor the other commands: tickwell help --all\n`;
  if (shownFlags.length < flags.length) return `${text}\nFor the other flags: tickwell help ${command.name()} --all\n`;
  return text;
}

const subcommandTerm = (command: Command): string => command.name();

/** Call it before commands are added, since each copies its parent's way of showing help. */
export const withShortHelp = (program: Command): Command =>
  program.helpCommand(false).configureHelp({ subcommandTerm, formatHelp: shortHelp });

export const subcommandOf = (parent: Command, word: string): Command | undefined =>
  parent.commands.find((command) => command.name() === word || command.aliases().includes(word));

export function helpCommand(program: Command): void {
  define(program, "help [command...]", "Show a command's flags and examples", ["help add", "help serve --all"])
    .option("-a, --all", "also the commands and flags that are seldom needed")
    .action((words: string[], { all }: { all?: boolean }) => {
      let command = program;
      for (const word of words) {
        const next = subcommandOf(command, word);
        if (!next) throw badUsage(`There is no command "${words.join(" ")}". See \`tickwell help --all\`.`);
        command = next;
      }
      if (all) command.configureHelp({ subcommandTerm });
      command.outputHelp();
    });
}
