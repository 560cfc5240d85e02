import { type Text, text } from "../../language/text.ts";
import { WRONG_KEY } from "../secrets/secret.ts";
import { sentences } from "./reason.ts";

/** A secret that an instance can't read. `locked` means that it is stored, and the instance doesn't have its key. */
export interface MissingSecret {
  secret: string;
  locked: boolean;
  /** The team that it would be stored for. */
  team: string | null;
}

/** What keeps an instance from running a script. */
export type Lack =
  { script: string } | { agent_of: string } | { engine: true } | { connection: string } | MissingSecret;

export const nameOfLack = (lack: Exclude<Lack, { agent_of: string } | { engine: true }>): string =>
  "secret" in lack ? `secrets.${lack.secret}` : "script" in lack ? lack.script : lack.connection;

/** What follows "lacks" and «нет». */
const lacked = ({ secret, locked }: MissingSecret): Text =>
  locked
    ? text(`the key of the stored secret "${secret}"`, `ключа к хранимому секрету «${secret}»`)
    : text(`the secret "${secret}"`, `секрета «${secret}»`);

export const lacksSecret = (instance: string, lack: MissingSecret): Text =>
  text(
    `The instance "${instance}" may run it, but lacks ${lacked(lack).en}. Add that there, or send the schedule to an instance that has it.`,
    `Выполнять его может экземпляр «${instance}», но там нет ${lacked(lack).ru}. Добавьте недостающее или направьте расписание на другой экземпляр.`,
  );

export function secretNowhere({ secret, locked, team }: MissingSecret): Text {
  if (locked)
    return sentences(
      text(
        `No instance can decrypt the secret "${secret}".`,
        `Ни один экземпляр не может расшифровать секрет «${secret}».`,
      ),
      WRONG_KEY,
    );
  const command = `tickwell secret set ${secret}${team === null ? "" : ` --team ${team}`}`;
  return text(
    `No instance has the secret "${secret}". Store it with "${command}", or give an instance TICKWELL_SECRET_${secret} or a readable file in secrets_dir.`,
    `Ни у одного экземпляра нет секрета «${secret}». Сохраните его командой «${command}» или задайте экземпляру TICKWELL_SECRET_${secret} либо доступный ему файл в secrets_dir.`,
  );
}

export function neverTogether(lacks: MissingSecret[]): Text {
  const each = (language: keyof Text): string => [...new Set(lacks.map((lack) => lacked(lack)[language]))].join(", ");
  return text(
    `No one instance has all that it needs. Each lacks one of these: ${each("en")}.`,
    `Ни у одного экземпляра нет всего нужного сразу. У каждого нет чего-то из этого: ${each("ru")}.`,
  );
}

const GET_AN_ENGINE = text(
  "Start Docker or Podman's service there and let Tickwell's user open its socket, or set DOCKER_HOST.",
  "Запустите там Docker или службу Podman и откройте пользователю Tickwell доступ к сокету либо задайте DOCKER_HOST.",
);

export const ENGINE_NOWHERE = sentences(
  text(
    "It runs in a container, and no instance reaches a container engine. Choose a host for it.",
    "Задача выполняется в контейнере, но движок контейнеров недоступен всем экземплярам. Выберите для неё хост.",
  ),
  GET_AN_ENGINE,
);

export const engineDown = (instance: string): Text =>
  text(
    `It runs in a container, and the instance "${instance}", which reached a container engine, is down. Start it again.`,
    `Задача выполняется в контейнере, а экземпляр «${instance}», которому был доступен движок контейнеров, не работает. Запустите его снова.`,
  );

export const lacksEngine = (instance: string): Text =>
  sentences(
    text(
      `The instance "${instance}" may run it, but reaches no container engine.`,
      `Выполнять его может экземпляр «${instance}», но там недоступен движок контейнеров.`,
    ),
    GET_AN_ENGINE,
  );

export const alertsWait = (missing: Text): Text =>
  sentences(missing, text("Its alerts can't be sent until then.", "До тех пор его оповещения не отправляются."));

export const jobsWait = (missing: Text): Text =>
  sentences(missing, text("Its jobs wait in the queue.", "Его задания ждут в очереди."));

/** The lack to tell of, given all that each instance lacks. `apart` means that no one secret is absent everywhere. */
export function commonLack(each: Lack[][]): Lack | { apart: MissingSecret[] } | null {
  // The instances that lack only secrets come closest to running it.
  const closest = each.filter((lacks) => lacks.every((lack) => "secret" in lack));
  const [first] = closest;
  if (!first) return each[0]?.[0] ?? null;
  const common = first.find((lack) => closest.every((lacks) => lacks.some((other) => other.secret === lack.secret)));
  return common ?? { apart: closest.flat() };
}
