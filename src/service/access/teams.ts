import type { z } from "zod";
import type { Cluster } from "../../engine/cluster/cluster.ts";
import { nearest } from "../../language/nearest.ts";
import { type Text, text } from "../../language/text.ts";
import {
  authorize,
  EVERYTHING,
  INSTALLATION,
  type Permission,
  permissionsIn,
  scopeOf,
} from "../../model/access/access.ts";
import { conflict, didYouMean, invalidField, notFound } from "../../model/errors.ts";
import { iso } from "../../model/fields.ts";
import { pageQuery, reference } from "../../model/requests.ts";
import { validate } from "../../model/validate.ts";
import { type TeamView, teamRequest } from "../../model/views/access.ts";
import type { List } from "../../model/views/common.ts";
import { listUsers } from "../../store/access/accounts.ts";
import * as teams from "../../store/access/teams.ts";
import { listAlertRules } from "../../store/alerts/rules.ts";
import type { Tx } from "../../store/db.ts";
import { audit } from "../../store/schedules/changes.ts";
import { fold } from "../../store/schedules/schedules.ts";
import type { Context } from "../context.ts";
import { lockDefinitions } from "../find.ts";
import { slicePage } from "../paging.ts";
import { changeAccess } from "./roles.ts";

type Asker = Pick<Context, "cluster" | "actor">;

/** The teams in which the actor may do anything at all. No other exists for them. */
export const knownTeams = ({ cluster, actor }: Asker): teams.Team[] =>
  [...cluster.catalog.teams.values()].filter(({ name }) => permissionsIn(actor, name).length > 0);

function noSuchTeam(asker: Asker, name: string): Text {
  const hint = didYouMean(
    nearest(
      name,
      knownTeams(asker).map((team) => team.name),
    ),
  );
  return text(`There is no team "${name}".${hint.en}`, `Команды «${name}» нет.${hint.ru}`);
}

const isKnown = ({ cluster, actor }: Asker, name: string): boolean =>
  cluster.catalog.teams.has(name) && permissionsIn(actor, name).length > 0;

/** Call with the team that a request names, before a thing is put there. */
export function authorizeIn(
  asker: Asker,
  action: Permission | readonly Permission[],
  team: string | null,
  field = "team",
): void {
  if (team !== null && !isKnown(asker, team)) throw invalidField(field, noSuchTeam(asker, team));
  authorize(asker.actor, action, { team });
}

/** Authorizes a new thing, and gives its team. Those who may do the action in just one team need not name it. */
export function teamForNew(asker: Asker, action: Permission, given: string | null | undefined): string | null {
  const scope = scopeOf(asker.actor, action);
  if (!given && scope !== EVERYTHING && scope.length > 1)
    throw invalidField("team", text(`Give a team: ${scope.join(", ")}.`, `Укажите команду: ${scope.join(", ")}.`));
  const team = given ?? (scope === EVERYTHING ? null : (scope[0] ?? null));
  authorizeIn(asker, action, team);
  return team;
}

const view = ({ actor }: Asker, { name, created_at }: teams.Team): TeamView => ({
  name,
  permissions: permissionsIn(actor, name),
  created_at: iso(created_at),
});

export async function listTeams(context: Context, query: z.input<typeof pageQuery> = {}): Promise<List<TeamView>> {
  return slicePage(
    knownTeams(context).map((team) => view(context, team)),
    validate(pageQuery, query),
  );
}

export async function getTeam(context: Context, given: string): Promise<TeamView> {
  const name = validate(reference, given);
  const team = knownTeams(context).find((each) => each.name === name);
  if (!team) throw notFound(noSuchTeam(context, name));
  return view(context, team);
}

/** Stores teams that are known not to exist yet. Call it with the definitions locked. */
export async function addTeams(cluster: Cluster, tx: Tx, actor: string, names: string[]): Promise<void> {
  if (names.length === 0) return;
  const taken = new Map((await teams.listTeams(tx)).map(({ name }) => [fold(name), name]));
  for (const name of names) {
    const twin = taken.get(fold(name));
    if (twin)
      throw conflict("name_taken", text(`The team "${twin}" already exists.`, `Команда «${twin}» уже существует.`));
    taken.set(fold(name), name);
    await teams.insertTeam(tx, name);
  }
  await audit(
    tx,
    names.map((name) => ({ entity: "team", entity_id: name, team: name, actor, action: "create", fields: [] })),
  );
  cluster.catalog.touch(tx);
}

export async function createTeam(context: Context, input: z.input<typeof teamRequest>): Promise<TeamView> {
  const { cluster, actor } = context;
  authorize(actor, "admin", INSTALLATION);
  const { name } = validate(teamRequest, input);
  return cluster.store.transaction(async (tx) => {
    await lockDefinitions(tx);
    await addTeams(cluster, tx, actor.name, [name]);
    return view(context, { name, created_at: tx.now });
  });
}

const HOLDINGS: Record<teams.Holding | "users" | "rules", Text> = {
  schedules: text("schedules", "расписания"),
  scripts: text("scripts", "скрипты"),
  calendars: text("calendars", "календари"),
  freezes: text("freezes", "заморозки"),
  secrets: text("secrets", "секреты"),
  tokens: text("tokens", "токены"),
  live_runs: text("unfinished runs", "незавершённые запуски"),
  users: text("members", "участники"),
  rules: text("alert rules", "правила оповещения"),
};

/** Only an empty team can go. Its history stays, for those who may view everything. */
export async function deleteTeam(context: Context, given: string): Promise<void> {
  const { cluster, actor } = context;
  authorize(actor, "admin", INSTALLATION);
  const { name } = await getTeam(context, given);
  await changeAccess(context, async (tx) => {
    await lockDefinitions(tx);
    const users = (await listUsers(tx)).some((user) => Object.hasOwn(user.teams, name)) && "users";
    const rules = (await listAlertRules(tx)).some(({ rule }) => rule.team === name) && "rules";
    const holding = (await teams.firstHolding(tx, name)) || users || rules;
    if (holding)
      throw conflict(
        "team_in_use",
        text(
          `"${name}" still has ${HOLDINGS[holding].en}. Move or remove them first.`,
          `У команды «${name}» ещё есть ${HOLDINGS[holding].ru}. Сначала перенесите или удалите их.`,
        ),
      );
    await teams.deleteTeam(tx, name);
    await audit(tx, [{ entity: "team", entity_id: name, team: name, actor: actor.name, action: "delete", fields: [] }]);
    cluster.catalog.touch(tx);
  });
}
