/** The part of `ERROR_PHRASES` for scripts that call a service. */
export const CALL_PHRASES = {
  // HTTP
  no_connection_to: ["Can't connect to {}: {}", "Не удаётся подключиться к {}: {}"],
  call_failed: ["The call to {} failed: {}", "Вызов {} не удался: {}"],
  no_answer: ["no answer in {} s", "нет ответа за {} с"],
  request_unsendable: ["The request can't be sent: {}", "Не удаётся отправить запрос: {}"],
  bad_tls: ["The tls or proxy settings can't be used: {}", "Настройки tls или прокси непригодны: {}"],
  bad_proxy: ["{} is not the address of an HTTP or SOCKS proxy.", "{} — не адрес HTTP- или SOCKS-прокси."],
  not_http: [
    "The URL {} does not give an http:// or https:// address.",
    "Из URL {} не получается адрес http:// или https://.",
  ],
  bad_signing_secret: [
    "signing_secret came out empty or malformed. Expected whsec_ and a key in base64.",
    "signing_secret пуст или некорректен. Ожидается whsec_ и ключ в base64.",
  ],
  not_alert_host: [
    "The script's address has changed since this alert was raised, and its host is not in alert_hosts.",
    "Адрес скрипта изменился после создания оповещения, а его хоста нет в alert_hosts.",
  ],
  dots_in_path: [
    'A value in the URL\'s path can\'t be "." or "..".',
    "Значение в пути URL не может быть «.» или «..».",
  ],
  bad_charset: [
    "The body has a character that can't be sent in {}. Use charset=utf-8 in Content-Type.",
    "В теле есть символ, которого нет в {}. Укажите charset=utf-8 в Content-Type.",
  ],
  soap_fault: ["SOAP fault ({}): {}", "Ошибка SOAP ({}): {}"],
  redirected: [
    "{}: redirects are not followed. The new address is {}",
    "{}: перенаправления не выполняются. Новый адрес: {}",
  ],
  body_unreadable: ["{}, but its body can't be read: {}.", "{}, но тело ответа не удаётся прочитать: {}."],
  body_too_large: [
    '{}, but "expect" can\'t judge a body of more than 1 MiB.',
    "{}, но «expect» не может проверить тело больше 1 МиБ.",
  ],
  unexpected_answer: ["Expected {}, but got {}", "Ожидалось {}, а получено {}"],
  no_public_url: [
    "An async script needs the public_url setting, so that the service can report back.",
    "Асинхронному скрипту нужна настройка public_url, чтобы сервис мог сообщить результат.",
  ],
  no_report: [
    "The service accepted the call, but did not report back in time.",
    "Сервис принял вызов, но не сообщил результат вовремя.",
  ],
  reported: ['The service reported "{}".', "Сервис сообщил статус «{}»."],
  // SQL and e-mail
  no_sql_connection: ["Can't connect: {}", "Не удаётся подключиться: {}"],
  bad_sql_connection: [
    "A SQL connection is postgres://…, mysql://…, or the path of a SQLite file.",
    "SQL-подключение — это postgres://…, mysql://… или путь к файлу SQLite.",
  ],
  no_sqlite_file: [
    "There is no SQLite database at {}. To start a new one, create an empty file there.",
    "Базы SQLite {} нет. Чтобы начать новую, создайте там пустой файл.",
  ],
  no_sql_param: [
    "The SQL uses :{}, but the run has no such param.",
    "В SQL используется :{}, но у запуска нет такого параметра.",
  ],
  open_comment: ["The comment that opens on line {} is never closed.", "Комментарий, открытый в строке {}, не закрыт."],
  pragma_ignored: [
    "SQLite ignores PRAGMA foreign_keys inside a transaction. Put it first, or put COMMIT before it.",
    "Внутри транзакции SQLite не учитывает PRAGMA foreign_keys. Поставьте её первой или после COMMIT.",
  ],
  misplaced_statement: [
    "{}. Put it first, or put COMMIT before it.",
    "{}. Поставьте эту команду первой или после COMMIT.",
  ],
  commits_inside: [
    "{}. To run a procedure that commits, put COMMIT before it and after it.",
    "{}. Чтобы выполнить процедуру, которая фиксирует транзакцию, поставьте COMMIT до и после неё.",
  ],
  not_smtp: [
    'The connection "{}" must be an smtp:// or smtps:// address.',
    "Подключение «{}» должно быть адресом smtp:// или smtps://.",
  ],
  bad_address: [
    '"{}" in "to" is not an e-mail address. Put a name that has a comma in quotes.',
    "«{}» в «to» — не адрес почты. Имя с запятой возьмите в кавычки.",
  ],
  no_recipient: ['"to" names nobody.', "В «to» нет ни одного адреса."],
  too_many_files: [
    "TICKWELL_FILES may hold at most {} files. It had more, and none were stored.",
    "В TICKWELL_FILES может быть не больше {} файлов. Их оказалось больше, и ни один не сохранён.",
  ],
  files_too_large: [
    "TICKWELL_FILES may hold at most {}. It had {} bytes, and no file was stored.",
    "В TICKWELL_FILES может быть не больше {}. Там оказалось байт: {}, и ни один файл не сохранён.",
  ],
  files_not_stored: ["Its files could not be stored: {}.", "Не удалось сохранить файлы: {}."],
  nothing_to_attach: [
    'No file of an earlier step or an upstream run matches "{}", so nothing was sent. Their files: {}.',
    "Ни один файл прошлых шагов и вышестоящих запусков не подходит под «{}», поэтому письмо не отправлено. Их файлы: {}.",
  ],
  not_sent: ["Not sent to {}", "Не отправлено: {}"],
} as const;
