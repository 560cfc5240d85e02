/** Tickwell's own errors of a run. `{}` stands for any text, in the same order in both. The first that fits is used. */
export const ERROR_PHRASES: [en: string, ru: string][] = [
  // It comes first because it ends in any of the others.
  ["Step {}: {}", "Шаг {}: {}"],
  // Commands
  ["Exited with code {} before it returned.", "Процесс завершился с кодом {}, не вернув результата."],
  ["Exited with code {}", "Процесс завершился с кодом {}"],
  ["Killed by {} before it returned.", "Процесс убит сигналом {}, не вернув результата."],
  [
    "Killed because the server stopped renewing its lease; the work may or may not be done.",
    "Процесс убит: сервер перестал продлевать аренду. Неизвестно, выполнена ли работа.",
  ],
  ["Killed by {}", "Процесс убит сигналом {}"],
  ["Could not be started: {}", "Не удалось запустить: {}"],
  [
    "{} holds a NUL byte, which no environment variable can.",
    "{} содержит байт NUL, недопустимый в переменной окружения.",
  ],
  [
    "{} is too large for an environment variable; the limit is 128 KiB.",
    "{} не помещается в переменную окружения: предел — 128 КиБ.",
  ],
  [
    "The command, its params and its environment are together too large for the system.",
    "Команда вместе с параметрами и окружением слишком велика для системы.",
  ],
  ['There is no user "{}" on this host.', "На этом хосте нет пользователя «{}»."],
  [
    'Can\'t run as "{}": only root can switch users, and Tickwell runs as "{}".',
    "Нельзя запустить от имени «{}»: менять пользователя может только root, а Tickwell работает как «{}».",
  ],
  [
    'Can\'t run as "{}": install setpriv, from util-linux.',
    "Нельзя запустить от имени «{}»: установите setpriv из util-linux.",
  ],
  [
    "The runner process ended ({}); the work may or may not be done.",
    "Процесс-исполнитель завершился ({}). Неизвестно, выполнена ли работа.",
  ],
  // External jobs
  ["No ping came in time.", "Сигнал не пришёл вовремя."],
  [
    "The job pinged its start, but not its end in time.",
    "Задача сообщила о начале, но не сообщила вовремя о завершении.",
  ],
  ["The job reported a failure{}", "Задача сообщила об ошибке{}"],
  // Modules, secrets and templates
  [
    "The module's default export must be a function, or defineScript({ run }).",
    "Модуль должен экспортировать по умолчанию функцию или defineScript({ run }).",
  ],
  ["The script threw a value that can't be read.", "Скрипт выбросил значение, которое не удаётся прочитать."],
  [
    'Commands, modules and SQL scripts need the files of the "tickwell" package. Leave it out of your bundle, as external.',
    "Командам, модулям и SQL-скриптам нужны файлы пакета «tickwell». Не включайте его в сборку (external).",
  ],
  [
    "The stored secret {} can't be decrypted. Set it again.",
    "Хранимый секрет {} не удаётся расшифровать. Задайте его заново.",
  ],
  ["Can't read the secret {}: {}", "Не удаётся прочитать секрет {}: {}"],
  [
    "The secret {} is not set. Store it, set TICKWELL_SECRET_{}, or create the file {}.",
    "Секрет {} не задан. Сохраните его, задайте TICKWELL_SECRET_{} или создайте файл {}.",
  ],
  [
    'The condition "{}" gave neither true nor false. Compare it, or use truthy(…).',
    "Условие «{}» не дало ни true, ни false. Сравните значение или примените truthy(…).",
  ],
  ["Can't evaluate {}", "Не удаётся вычислить {}"],
  [
    'There is no connection "{}". Define it under "connections".{}',
    "Подключения «{}» нет. Задайте его в разделе «connections».{}",
  ],
  // HTTP
  ["Can't connect to {}: {}", "Не удаётся подключиться к {}: {}"],
  ["The call to {} failed: {}", "Вызов {} не удался: {}"],
  ["The request can't be sent: {}", "Не удаётся отправить запрос: {}"],
  ["The tls or proxy settings can't be used: {}", "Настройки tls или прокси непригодны: {}"],
  ["{} is not the address of an HTTP or SOCKS proxy.", "{} — не адрес HTTP- или SOCKS-прокси."],
  ["The URL {} does not give an http:// or https:// address.", "Из URL {} не получается адрес http:// или https://."],
  ['A value in the URL\'s path can\'t be "." or "..".', "Значение в пути URL не может быть «.» или «..»."],
  [
    "The body has a character that can't be sent in {}. Use charset=utf-8 in Content-Type.",
    "В теле есть символ, которого нет в {}. Укажите charset=utf-8 в Content-Type.",
  ],
  ["SOAP fault ({}): {}", "Ошибка SOAP ({}): {}"],
  ["{}: redirects are not followed. The new address is {}", "{}: перенаправления не выполняются. Новый адрес: {}"],
  ["{}, but its body can't be read: {}", "{}, но тело ответа не удаётся прочитать: {}"],
  ['{}, but "expect" can\'t judge a body of more than 1 MiB.', "{}, но «expect» не может проверить тело больше 1 МиБ."],
  ["Expected {}, but got {}", "Ожидалось {}, а получено {}"],
  [
    "An async script needs the public_url setting, so that the service can report back.",
    "Асинхронному скрипту нужна настройка public_url, чтобы сервис мог сообщить результат.",
  ],
  [
    "The service accepted the call, but did not report back in time.",
    "Сервис принял вызов, но не сообщил результат вовремя.",
  ],
  ['The service reported "{}".', "Сервис сообщил статус «{}»."],
  // SQL and e-mail
  ["Can't connect: {}", "Не удаётся подключиться: {}"],
  [
    "A SQL connection is postgres://…, mysql://…, or the path of a SQLite file.",
    "SQL-подключение — это postgres://…, mysql://… или путь к файлу SQLite.",
  ],
  [
    "There is no SQLite database at {}. To start a new one, create an empty file there.",
    "Базы SQLite {} нет. Чтобы начать новую, создайте там пустой файл.",
  ],
  ["The SQL uses :{}, but the run has no such param.", "В SQL используется :{}, но у запуска нет такого параметра."],
  ["The comment that opens on line {} is never closed.", "Комментарий, открытый в строке {}, не закрыт."],
  [
    "SQLite ignores PRAGMA foreign_keys inside a transaction. Put it first, or put COMMIT before it.",
    "Внутри транзакции SQLite не учитывает PRAGMA foreign_keys. Поставьте её первой или после COMMIT.",
  ],
  ['The URL has an unknown option, "{}".{}', "В URL неизвестный параметр «{}».{}"],
  [
    "The URL is malformed. In a password, percent-encode / ? and #.",
    "URL некорректен. В пароле закодируйте символы / ? и # через %.",
  ],
  [
    "The URL's host or port is malformed. In a password, write / as %2F.",
    "В URL некорректен хост или порт. В пароле пишите / как %2F.",
  ],
  ["Can't read a file for TLS: {}", "Не удаётся прочитать файл для TLS: {}"],
  [
    'The connection "{}" must be an smtp:// or smtps:// address.',
    "Подключение «{}» должно быть адресом smtp:// или smtps://.",
  ],
  [
    '"{}" in "to" is not an e-mail address. Put a name that has a comma in quotes.',
    "«{}» в «to» — не адрес почты. Имя с запятой возьмите в кавычки.",
  ],
  ['"to" names nobody.', "В «to» нет ни одного адреса."],
  ["Not sent to {}", "Не отправлено: {}"],
  ["Give either ssl as JSON, or the ssl-… options.", "Задайте либо ssl в виде JSON, либо параметры ssl-…."],
  [
    "To verify the server's authority, name that authority's file in {}.",
    "Чтобы проверять центр сертификации сервера, укажите его файл в {}.",
  ],
  [
    "{}=system needs the mode that checks the host's name. Leave the mode out to get it.",
    "Для {}=system нужен режим с проверкой имени хоста. Он действует, если режим не указан.",
  ],
  // Steps
  [
    "A run has at most {} steps, with those of inner scripts.",
    "В запуске может быть не больше {} шагов, считая шаги вложенных скриптов.",
  ],
  ['There is no script "{}" on this instance.', "На этом экземпляре нет скрипта «{}»."],
  ["Scripts run each other in a circle: {}", "Скрипты запускают друг друга по кругу: {}"],
  ["Scripts nest at most {} deep.", "Глубина вложенности скриптов — не больше {}."],
  [
    '"{}" is async, and a step can\'t wait for a status reported later. Schedule it alone.',
    "Скрипт «{}» асинхронный, а шаг не может ждать отчёта. Запускайте его отдельно.",
  ],
  ["Did not finish in {} s.", "Не завершился за {} с."],
  // Teams
  [
    '"{}" belongs to the team "{}", and only that team\'s work can run it.',
    "Скрипт «{}» принадлежит команде «{}», и запускать его может только она.",
  ],
  [
    '"{}" has no team. A team can run it only if it is marked as shared.',
    "У скрипта «{}» нет команды. Команда может запускать его, только если он помечен как shared.",
  ],
  [
    'It runs only on agents of the team "{}", and there is none that can run it.',
    "Это выполняется только на агентах команды «{}», а подходящего агента нет.",
  ],
  // Workers
  ["It ran past its timeout of {} s.", "Превышен тайм-аут в {} с."],
  ["Stopped before it finished.", "Остановлен до завершения."],
  ["It did not stop when asked.", "Не остановился по запросу."],
  ["It did not stop when asked, and may still be running.", "Не остановился по запросу и, возможно, ещё выполняется."],
  ['The script "{}" is gone.', "Скрипта «{}» больше нет."],
  [
    "Its instance could not renew its lease, and stopped its own work.",
    "Экземпляр не смог продлить аренду и остановил свою работу.",
  ],
  [
    "The process that kept it ended; the work may or may not be done.",
    "Процесс, в котором он выполнялся, завершился. Неизвестно, выполнена ли работа.",
  ],
  [
    "The cluster ended this attempt while its instance was out of touch.",
    "Кластер завершил эту попытку, пока экземпляр был без связи.",
  ],
  [
    'Its timeout of {} s passed while the instance "{}" was silent. The work may or may not have been done.',
    "Тайм-аут ({} с) истёк, пока экземпляр «{}» не отвечал. Неизвестно, выполнена ли работа.",
  ],
  [
    'The script "{}" is too new for this agent, which is Tickwell {}. Upgrade it.',
    "Скрипт «{}» слишком новый для этого агента (Tickwell {}). Обновите агента.",
  ],
  ["Its instance was shut down before it finished.", "Экземпляр был остановлен до завершения запуска."],
  [
    'The instance "{}" stopped or died during this attempt. The work may or may not have been done.',
    "Экземпляр «{}» остановился или упал во время этой попытки. Неизвестно, выполнена ли работа.",
  ],
];
