import { nearest } from "../../language/nearest.ts";
import { type Text, text } from "../../language/text.ts";
import { noAgentOf } from "../access/teams.ts";
import { isAnswering, type Lease, takesWork } from "../cluster/instance.ts";
import { fits, type Placement } from "../cluster/placement.ts";
import { didYouMean } from "../errors.ts";
import { pluck } from "../lists.ts";
import type { ScheduleDefinition } from "../schedules/schedule.ts";
import { INLINE } from "../scripts/script.ts";
import { zonedTime } from "../time-words.ts";
import { type Lack, lacksEngine, lacksSecret } from "./lacks.ts";
import { sentences } from "./reason.ts";

const NAMES_SHOWN = 5;

type Wanted = Placement & Pick<ScheduleDefinition, "script_id" | "timezone">;

/** Whether a worker takes no work for now, and has no successor. Its lease is still open, so its offer is known. */
function isAway(lease: Lease, all: Lease[], now: number): boolean {
  if (lease.ended_at !== null || (!lease.scheduling && lease.left_at === null)) return false;
  if (isAnswering(lease, now)) return !takesWork(lease);
  return !all.some((other) => other.name === lease.name && isAnswering(other, now));
}

/** Why no instance takes such runs, given that none does. */
export function noInstance(definition: Wanted, all: Lease[], now: number, lackOf: (lease: Lease) => Lack | null): Text {
  const { team } = definition;
  // Other teams' agents are not even named.
  const leases = all.filter((lease) => !lease.team || lease.team === team);
  // A schedule says so only of its own command. A stored script has the mark itself.
  const confined = definition.confined || leases.some((lease) => "agent_of" in (lackOf(lease) ?? {}));
  const misplaced = team && confined ? notOnAgents(definition, team, leases) : null;
  if (misplaced) return misplaced;
  const placed = leases
    .filter((lease) => fits({ ...definition, confined }, lease))
    .sort((a, b) => b.seen_at - a.seen_at);
  // If an instance that is drained or away has all that it takes, what the others lack is beside the point.
  const equipped = placed.filter((lease) => isAway(lease, placed, now) && !lackOf(lease));
  const fitting = equipped.length > 0 ? equipped : placed;
  const up = fitting.filter((lease) => isAnswering(lease, now));
  const [latest] = fitting;
  if (!latest) return neverSeen(definition, confined ? leases.filter((lease) => lease.team) : leases);

  const lacking = up.find(takesWork);
  const lack = lacking && lackOf(lacking);
  if (lack && "engine" in lack) return lacksEngine(lacking.name);
  if (lack && "secret" in lack) return lacksSecret(lacking.name, lack);
  if (lacking && definition.script_id === INLINE)
    return text(
      `The agent "${lacking.name}" runs only its own scripts, and no command. Put a script in its scripts/ folder, and schedule that.`,
      `Агент «${lacking.name}» выполняет только свои скрипты, а не команды. Положите скрипт в его папку scripts/ и укажите его в расписании.`,
    );
  if (lacking && definition.scripts_of)
    return text(
      `No instance that serves "${definition.scripts_of}" has the script "${definition.script_id}" and all that it needs, and those that serve other names don't lend theirs. Start one, or add the script to its scripts/ folder.`,
      `Ни у одного экземпляра с набором «${definition.scripts_of}» нет скрипта «${definition.script_id}» со всем необходимым, а экземпляры других наборов свои скрипты не дают. Запустите такой экземпляр или добавьте скрипт в его папку scripts/.`,
    );
  if (lacking)
    return text(
      `The instance "${lacking.name}" may run it, but lacks the script "${definition.script_id}" or something that it needs. Add that there, or send the schedule to an instance that has it.`,
      `Выполнять его может экземпляр «${lacking.name}», но там нет скрипта «${definition.script_id}» или того, что ему нужно. Добавьте недостающее или направьте расписание на другой экземпляр.`,
    );
  const drained = up.find((lease) => lease.scheduling);
  if (drained)
    return text(
      `The instance "${drained.name}" is drained, and no other that may run it takes work. Undrain it, or restart it.`,
      `Экземпляр «${drained.name}» выведен из работы (drain), а других подходящих нет. Верните его (undrain) или перезапустите.`,
    );
  const [idle] = up;
  const down = fitting.find((lease) => lease.scheduling && !up.some(({ name }) => name === lease.name));
  // An instance that only serves the console is not to blame for a worker that has gone.
  if (idle && !down)
    return text(
      `Scheduling is off on "${idle.name}", and no other instance that may run it is up. Turn the "scheduling" setting on, or start another instance.`,
      `На экземпляре «${idle.name}» выключено планирование, а других подходящих нет. Включите настройку scheduling или запустите ещё один экземпляр.`,
    );
  const { name, end_reason, ended_at, left_at, seen_at } = down ?? latest;
  if (end_reason === "revoked")
    return text(
      `The token of the agent "${name}" was revoked, and no other instance can run it. Start the agent with a new token.`,
      `Токен агента «${name}» отозван, а других подходящих экземпляров нет. Запустите агента с новым токеном.`,
    );
  const clean = end_reason === "stopped" || left_at !== null;
  const since = zonedTime(definition.timezone, (clean && (left_at ?? ended_at)) || seen_at);
  return sentences(
    clean
      ? text(`The instance "${name}" has been down since ${since},`, `Экземпляр «${name}» остановлен с ${since},`)
      : text(
          `The instance "${name}" has not been heard from since ${since},`,
          `Экземпляр «${name}» не отвечает с ${since},`,
        ),
    text("and no other can run it. Start it again.", "а других подходящих нет. Запустите его снова."),
  );
}

/** Why work that only its team's agents may run has no place, if that rule is the cause. */
export function notOnAgents({ instance }: Placement, team: string, leases: Lease[]): Text | null {
  const named = leases.filter(({ name }) => name === instance);
  if (named.some((lease) => !lease.team) && !named.some((lease) => lease.team === team))
    return text(
      `It is pinned to "${instance}", but runs only on agents of the team "${team}", and that is not one. Pin it to one of them, or to none.`,
      `Расписание привязано к «${instance}», но выполняется только на агентах команды «${team}», а это не её агент. Привяжите его к одному из них или снимите привязку.`,
    );
  return leases.some((lease) => lease.team === team) ? null : noAgentOf(team);
}

/** What is wrong with a pin or labels that no known instance has. */
export function unknownPlace(wanted: Placement, all: Lease[]): Text | null {
  const leases = all.filter((lease) => !lease.team || lease.team === wanted.team);
  const asks = wanted.instance !== null || wanted.labels.length > 0;
  const is_known = leases.some((lease) => fits({ ...wanted, confined: false }, lease));
  return asks && !is_known ? neverSeen(wanted, leases) : null;
}

function neverSeen({ instance, labels }: Placement, leases: Lease[]): Text {
  const names = [...new Set(pluck(leases, "name"))];
  if (names.length === 0)
    return text(
      "No instance has been started. Run the server, or call start() in the library.",
      "Не запущен ни один экземпляр. Запустите сервер или вызовите start() в библиотеке.",
    );
  if (instance === null && labels.length === 0)
    return text(
      'Every instance is dedicated, and takes only work that asks for it. Give the schedule an "instance" or "labels".',
      "Все экземпляры выделенные (dedicated) и берут только адресованные им задачи. Укажите в расписании instance или labels.",
    );
  if (instance !== null && !names.includes(instance)) {
    const guess = nearest(instance, names);
    const known = names.slice(0, NAMES_SHOWN).join(", ") + (names.length > NAMES_SHOWN ? ", …" : "");
    const hint = guess
      ? didYouMean(guess)
      : text(` Start it, or pin the schedule to one of: ${known}.`, ` Запустите его или выберите другой: ${known}.`);
    return text(
      `It is pinned to the instance "${instance}", which has never been seen.${hint.en}`,
      `Расписание привязано к экземпляру «${instance}», который ни разу не подключался.${hint.ru}`,
    );
  }
  const offered = new Set(leases.flatMap((lease) => lease.labels));
  const [guess] = labels.flatMap((label) => (offered.has(label) ? [] : (nearest(label, offered) ?? [])));
  const hint = guess
    ? didYouMean(guess)
    : text(
        " Label an instance so, or change the schedule's labels.",
        " Добавьте метки экземпляру или измените их в расписании.",
      );
  const who = instance
    ? text(`"${instance}" does not have`, `экземпляра «${instance}» их нет`)
    : text("no instance has", "одного экземпляра их нет");
  return text(
    `It needs the labels "${labels.join(", ")}", which ${who.en}.${hint.en}`,
    `Нужны метки «${labels.join(", ")}», но ${instance ? "у" : "ни у"} ${who.ru}.${hint.ru}`,
  );
}
