import { CALL_PHRASES } from "./call-phrases.ts";

/**
 * Tickwell's own errors of a run, by code. Each `{}` is an argument, in the same order in both languages. Codes are
 * stored in history: the words may change, but a code and its arguments may not.
 */
export const ERROR_PHRASES = {
  /** Two pieces of one line. */
  joined: ["{}{}", "{}{}"],
  // Commands
  lease_killed: [
    "Killed because the server stopped renewing its lease; the work may or may not be done.",
    "Процесс убит: сервер перестал продлевать аренду. Неизвестно, выполнена ли работа.",
  ],
  exit_code: ["Exited with code {}", "Процесс завершился с кодом {}"],
  signal: ["Killed by {}", "Процесс убит сигналом {}"],
  before_return: ["{} before it returned.", "{}, не вернув результата."],
  not_started: ["Could not be started: {}.", "Не удалось запустить: {}."],
  nul_in_variable: [
    "{} holds a NUL byte, which no environment variable can.",
    "{} содержит байт NUL, недопустимый в переменной окружения.",
  ],
  variable_too_large: [
    "{} is too large for an environment variable; the limit is 128 KiB.",
    "{} не помещается в переменную окружения: предел — 128 КиБ.",
  ],
  command_too_large: [
    "The command, its params and its environment are together too large for the system.",
    "Команда вместе с параметрами и окружением слишком велика для системы.",
  ],
  no_user: ['There is no user "{}" on this host.', "На этом хосте нет пользователя «{}»."],
  not_root: [
    'Can\'t run as "{}": only root can switch users, and Tickwell runs as "{}".',
    "Нельзя запустить от имени «{}»: менять пользователя может только root, а Tickwell работает как «{}».",
  ],
  no_setpriv: [
    'Can\'t run as "{}": install setpriv, from util-linux.',
    "Нельзя запустить от имени «{}»: установите setpriv из util-linux.",
  ],
  out_of_memory: [
    "Stopped for using {} of memory; its limit is {}.",
    "Задача остановлена: она заняла {} памяти при лимите {}.",
  ],
  killed_outside: [
    "{}. Tickwell did not send SIGKILL; the usual cause is that the host ran out of memory.{}",
    "{}. Tickwell не посылал SIGKILL; обычная причина — на хосте кончилась память.{}",
  ],
  peak_memory: [" Its peak was {}.", " Пик памяти задачи — {}."],
  memory_limit_unsupported: [
    "limits.memory can be enforced only on Linux, or in a container.",
    "limits.memory действует только в Linux или в контейнере.",
  ],
  nice_refused: [
    "Can't run with nice {}: Tickwell runs with {}, and may not raise a priority on this host.",
    "Нельзя запустить с nice {}: Tickwell работает с {} и не вправе повышать приоритет на этом хосте.",
  ],
  env_file_unreadable: ["Can't read the env_file {}: {}.", "Не удалось прочитать env_file {}: {}."],
  env_file_not_text: [
    "The env_file {} must be a plain file of UTF-8 text, of at most 1 MiB.",
    "env_file {} должен быть обычным файлом с текстом в UTF-8 не больше 1 МиБ.",
  ],
  runner_ended: [
    "The runner process ended ({}); the work may or may not be done.",
    "Процесс-исполнитель завершился ({}). Неизвестно, выполнена ли работа.",
  ],
  // Containers
  no_engine: [
    "No container engine answers on this host. Start Docker or Podman's service, or set DOCKER_HOST.",
    "На этом хосте не отвечает движок контейнеров. Запустите Docker или службу Podman либо задайте DOCKER_HOST.",
  ],
  engine_failed: ["The container engine failed: {}.", "Сбой движка контейнеров: {}."],
  engine_lost: [
    "The container engine failed ({}); the work may or may not be done.",
    "Сбой движка контейнеров ({}). Неизвестно, выполнена ли работа.",
  ],
  no_image: ["This host has no image {}, and pull is never.", "На этом хосте нет образа {}, а pull равен never."],
  pull_failed: ["Could not pull {}: {}.", "Не удалось скачать образ {}: {}."],
  docker_config: ["Can't read the logins in {} ({}).", "Не удалось прочитать учётные данные из {} ({})."],
  limit_dropped: [
    "The container engine on this host can't enforce {}, so the job was not started.",
    "Движок контейнеров на этом хосте не может обеспечить {}, поэтому задача не запущена.",
  ],
  container_out_of_memory: [
    "The container engine says that it ran out of memory.{}",
    "Движок контейнеров сообщает, что задаче не хватило памяти.{}",
  ],
  used_its_limit: [" It used all of its limit of {}.", " Она исчерпала свой лимит: {}."],
  // External jobs
  no_ping: ["No ping came in time.", "Сигнал не пришёл вовремя."],
  no_end_ping: [
    "The job pinged its start, but not its end in time.",
    "Задача сообщила о начале, но не сообщила вовремя о завершении.",
  ],
  ping_failed: ["The job reported a failure", "Задача сообщила об ошибке"],
  // Modules, secrets and templates
  bad_export: [
    "The module's default export must be a function, or defineScript({ run }).",
    "Модуль должен экспортировать по умолчанию функцию или defineScript({ run }).",
  ],
  unreadable_throw: [
    "The script threw a value that can't be read.",
    "Скрипт выбросил значение, которое не удаётся прочитать.",
  ],
  bundled: [
    'Commands, modules and SQL scripts need the files of the "tickwell" package. Leave it out of your bundle, as external.',
    "Командам, модулям и SQL-скриптам нужны файлы пакета «tickwell». Не включайте его в сборку (external).",
  ],
  secret_undecryptable: [
    "The stored secret {} can't be decrypted. Set it again.",
    "Хранимый секрет {} не удаётся расшифровать. Задайте его заново.",
  ],
  secret_param_gone: [
    "The secret param {} is gone, or this instance lacks the key that it is under. Give it again.",
    "Секретного параметра {} больше нет, или у этого экземпляра нет его ключа. Укажите его снова.",
  ],
  secret_unreadable: ["Can't read the secret {}: {}.", "Не удаётся прочитать секрет {}: {}."],
  secret_not_set: [
    "The secret {} is not set. Store it, set TICKWELL_SECRET_{}, or create the file {}.",
    "Секрет {} не задан. Сохраните его, задайте TICKWELL_SECRET_{} или создайте файл {}.",
  ],
  not_a_condition: [
    'The condition "{}" gave neither true nor false. Compare it, or use truthy(…).',
    "Условие «{}» не дало ни true, ни false. Сравните значение или примените truthy(…).",
  ],
  bad_expression: ['Can\'t evaluate "{}"{}', "Не удаётся вычислить «{}»{}"],
  result_masked: [
    "Can't use {}: a secret in it was masked when it was stored. Keep the secret out of that result.",
    "Нельзя использовать {}: при сохранении в нём скрыт секрет. Уберите секрет из этого результата.",
  ],
  result_cut: [
    "Can't use {}: it was cut when it was stored, since a result keeps 64 KiB. Make that result smaller.",
    "Нельзя использовать {}: при сохранении он обрезан, ведь хранится не больше 64 КиБ. Уменьшите этот результат.",
  ],
  no_connection: [
    'There is no connection "{}". Define it under "connections".{}',
    "Подключения «{}» нет. Задайте его в разделе «connections».{}",
  ],
  ...CALL_PHRASES,
  // Steps
  too_many_steps: [
    "A run has at most {} steps, with those of inner scripts.",
    "В запуске может быть не больше {} шагов, считая шаги вложенных скриптов.",
  ],
  step: ["Step {}: {}", "Шаг {}: {}"],
  no_script: ['There is no script "{}" on this instance.', "На этом экземпляре нет скрипта «{}»."],
  script_circle: ["Scripts run each other in a circle: {}", "Скрипты запускают друг друга по кругу: {}"],
  too_deep: ["Scripts nest at most {} deep.", "Глубина вложенности скриптов — не больше {}."],
  async_step: [
    '"{}" is async, and a step can\'t wait for a status reported later. Schedule it alone.',
    "Скрипт «{}» асинхронный, а шаг не может ждать отчёта. Запускайте его отдельно.",
  ],
  step_timeout: ["Did not finish in {} s.", "Не завершился за {} с."],
  bad_step_name: [
    "A step needs a name: text of up to {} characters, with no space at either end.",
    "Шагу нужно имя: текст не длиннее {} символов, без пробелов по краям.",
  ],
  step_twice: [
    'The name "{}" is used twice. Each step of a run needs its own: in a loop, put the item\'s id in it.',
    "Имя «{}» использовано дважды. У каждого шага должно быть своё: в цикле добавьте к нему id элемента.",
  ],
  step_in_step: [
    '"{}" was called inside another step. Call it outside.',
    "«{}» вызван внутри другого шага. Вызовите его снаружи.",
  ],
  step_needs_function: ['The step "{}" needs a function to call.', "Шагу «{}» нужна функция, которую он вызовет."],
  step_not_json: ['The result of the step "{}" is not JSON: {}', "Результат шага «{}» не записать в JSON: {}"],
  step_result_cut: [
    "Can't use {}: it was cut when it was stored, since a step keeps 8 MiB. Make that result smaller.",
    "Нельзя использовать {}: при сохранении он обрезан, ведь шаг хранит не больше 8 МиБ. Уменьшите этот результат.",
  ],
  not_a_time: [
    'Expected milliseconds, a length such as "20s" or "1d" of up to ten years, or an instant with its zone. Got: {}',
    "Ожидаются миллисекунды, длительность вида «20s» или «1d» до десяти лет либо момент времени с поясом. Получено: {}",
  ],
  bad_progress: ["progress takes numbers that are not negative.", "В progress передаются неотрицательные числа."],
  too_many_children: [
    "One call enqueues at most {} children.",
    "За один вызов можно создать не больше {} дочерних запусков.",
  ],
  children_changed: [
    'The children "{}" were {} jobs when their enqueueing began, and are {} now. Make their list in a step.',
    "Список «{}» изменился, пока его ставили в очередь: заданий было {}, стало {}. Составляйте его внутри шага.",
  ],
  child_with_secrets: [
    '"{}" reads secrets, so a run that is placed on an agent can\'t have it as a child.',
    "Скрипт «{}» читает секреты, поэтому запуск, назначенный агенту, не может сделать его дочерним.",
  ],
  secret_in_child: [
    "A child's {} holds a secret, and anyone who views the run would see it. Pass it in params.",
    "В поле {} дочернего запуска есть секрет, и его увидел бы каждый, кому виден запуск. Передайте его в params.",
  ],
  reserved_child: [
    "\"{}\" is Tickwell's own, and can't be a child.",
    "«{}» — встроенный скрипт Tickwell, он не может быть дочерним.",
  ],
  // Files of other attempts
  files_removed: [
    "The files that it needs, of {}, were removed to stay within storage_limit. Make them again with a new run.",
    "Нужные ему файлы ({}) удалены, чтобы уложиться в storage_limit. Создайте их заново новым запуском.",
  ],
  file_incomplete: ['The file "{}" of {} is not stored whole.', "Файл «{}» ({}) сохранён не полностью."],
  earlier_attempt: ["an earlier attempt", "из прошлой попытки"],
  // Workers
  timeout: ["It ran past its timeout of {} s.", "Превышен тайм-аут в {} с."],
  stopped: ["Stopped before it finished.", "Остановлен до завершения."],
  not_stopped: ["It did not stop when asked.", "Не остановился по запросу."],
  left_running: [
    "It did not stop when asked, and may still be running.",
    "Не остановился по запросу и, возможно, ещё выполняется.",
  ],
  script_gone: ['The script "{}" is gone.', "Скрипта «{}» больше нет."],
  lease_lapsed: [
    "Its instance could not renew its lease, and stopped its own work.",
    "Экземпляр не смог продлить аренду и остановил свою работу.",
  ],
  keeper_ended: [
    "The process that kept it ended; the work may or may not be done.",
    "Процесс, в котором он выполнялся, завершился. Неизвестно, выполнена ли работа.",
  ],
  rewound: [
    "The database went back to a time before this attempt ended, and its result is gone.",
    "База данных вернулась к моменту до завершения этой попытки, и её результат утрачен.",
  ],
  disowned: [
    "The cluster ended this attempt while its instance was out of touch.",
    "Кластер завершил эту попытку, пока экземпляр был без связи.",
  ],
  silent_timeout: [
    'Its timeout of {} s passed while the instance "{}" was silent. The work may or may not have been done.',
    "Тайм-аут ({} с) истёк, пока экземпляр «{}» не отвечал. Неизвестно, выполнена ли работа.",
  ],
  script_too_new: [
    'The script "{}" is too new for this agent, which is Tickwell {}. Upgrade it.',
    "Скрипт «{}» слишком новый для этого агента (Tickwell {}). Обновите агента.",
  ],
  shut_down: ["Its instance was shut down before it finished.", "Экземпляр был остановлен до завершения запуска."],
  instance_died: [
    'The instance "{}" stopped or died during this attempt. The work may or may not have been done.',
    "Экземпляр «{}» остановился или упал во время этой попытки. Неизвестно, выполнена ли работа.",
  ],
} as const satisfies Record<string, readonly [en: string, ru: string]>;
