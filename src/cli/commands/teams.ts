import type { Command } from "commander";
import type { TeamView, UserView } from "../../model/views/access.ts";
import { call, get, list, pathOf } from "../client.ts";
import { define, JSON_FLAG, type Json } from "../define.ts";
import { CliError } from "../error.ts";
import { say } from "../language.ts";
import { showList } from "../listing.ts";
import { relative } from "../show/words.ts";
import { answer, print } from "../terminal/terminal.ts";

const done = (flags: Json, value: object, message: string): void => answer(flags, value, () => print(message, "green"));

/** Null takes the user out of the team. Their other teams stay as they are. */
async function setRole(given: string, name: string, role: string | null): Promise<UserView> {
  const { name: team } = await get<TeamView>(pathOf("teams", given));
  const { items } = await list<UserView>("/users");
  const user = items.find((each) => each.name.toLowerCase() === name.toLowerCase() || String(each.id) === name);
  if (role === null && !Object.hasOwn(user?.teams ?? {}, team))
    throw new CliError(say(`${name} is not in ${team}.`, `${name} не состоит в команде ${team}.`));
  // A team's admin can name a user whom they don't see yet. Any other unknown name is the server's to refuse.
  const known = user ?? (await get<UserView>(pathOf("users", name)).catch(() => undefined));
  return call("PATCH", pathOf("users", name), { teams: { ...known?.teams, [team]: role }, version: known?.version });
}

export function teamCommands(program: Command): void {
  const team = define(program, "team", "Share one Tickwell between teams", [
    "team add billing",
    "team join billing ada --role operator",
  ]);
  const command = (usage: string, summary: string, example: string): Command =>
    define(team, usage, summary, [`team ${example}`]).option(...JSON_FLAG);

  command("list", "List teams", "list").action(async (flags: Json) => {
    await showList<TeamView>(flags, { path: "/teams", empty: say("No teams yet.", "Команд пока нет.") }, [
      { title: say("TEAM", "КОМАНДА"), cell: (row) => row.name, fit: "cut" },
      { title: say("ADDED", "ДОБАВЛЕНА"), cell: (row) => relative(row.created_at) },
      { title: say("YOU MAY", "ВАШИ РАЗРЕШЕНИЯ"), cell: (row) => row.permissions.join(", "), fit: "wrap" },
    ]);
  });

  command("add <name>", "Create a team", "add billing").action(async (name: string, flags: Json) => {
    const added = await call<TeamView>("POST", "/teams", { name });
    done(flags, added, say(`Added the team ${added.name}.`, `Добавлена команда ${added.name}.`));
  });

  command("rm <name>", "Delete a team that has nothing left", "rm billing").action(
    async (name: string, flags: Json) => {
      await call("DELETE", pathOf("teams", name));
      done(flags, { name }, say(`Deleted the team ${name}.`, `Команда ${name} удалена.`));
    },
  );

  command("join <team> <user>", "Give a user a role in a team", "join billing ada --role operator")
    .option("--role <role>", "viewer, operator, admin or one of your own", "viewer")
    .action(async (name: string, user: string, flags: Json & { role: string }) => {
      const { role } = flags;
      const changed = await setRole(name, user, role);
      done(
        flags,
        changed,
        say(`${changed.name} is now ${role} in ${name}.`, `${changed.name}: теперь роль ${role} в команде ${name}.`),
      );
    });

  command("leave <team> <user>", "Take a user out of a team", "leave billing ada").action(
    async (name: string, user: string, flags: Json) => {
      const changed = await setRole(name, user, null);
      done(flags, changed, say(`${changed.name} has left ${name}.`, `${changed.name} больше не в команде ${name}.`));
    },
  );
}
