import { dictionary, terms } from "../i18n/language.ts";

export const t = dictionary("runs", {
  run: ["Run", "Запуск"],
  startedBy: ["Started by", "Источник"],
  since: ["Due from", "Срок с"],
  ended_since: ["Ended from", "Завершён с"],
  ended_until: ["Ended before", "Завершён до"],
  until: ["Due before", "Срок до"],
  none: ["No runs here", "Таких запусков нет"],
  noneHint: [
    "Look under another status or clear the filters. A run appears as soon as a schedule ticks.",
    "Выберите другой статус или сбросьте фильтры. Запуск появляется, как только срабатывает расписание.",
  ],
  due: ["Due", "Срок"],
  ended: ["Ended", "Конец"],
  nextAttempt: ["Next attempt", "Следующая попытка"],
  stoppedBy: ["Stopped by", "Кто остановил"],
  blockedBy: ["In its way", "Помешал"],
  reported: ["Reported status", "Статус из отчёта"],
  dedupe: ["Duplicate key", "Ключ от дублей"],
  trial: ["Trial", "Пробный"],
  retry: ["Retry", "Повторить"],
  start: ["Run", "Запустить"],
  details: ["Details", "Сведения"],
  attempts: ["Attempts", "Попытки"],
  step: ["Step", "Шаг"],
  log: ["Log", "Журнал"],
  live: ["Live", "В реальном времени"],
  searchLog: ["Search the log", "Поиск в журнале"],
  download: ["Download the log", "Скачать журнал"],
  matches: [
    ["{{count}} line matches", "{{count}} lines match"],
    ["Найдена {{count}} строка", "Найдено {{count}} строки", "Найдено {{count}} строк"],
  ],
  silent: [
    "Nothing was printed. What a script writes to its output appears here.",
    "Вывода не было. Здесь появляется всё, что печатает скрипт.",
  ],
  waitingForOutput: ["Waiting for output…", "Ждём вывода…"],
});

export const groupName = terms("runGroup", {
  all: ["All", "Все"],
  running: ["Running", "Выполняются"],
  queued: ["Queued", "В очереди"],
  retrying: ["Retrying", "Ждут повтора"],
  held: ["Held", "Задержаны"],
  failed: ["Failed", "С ошибкой"],
  succeeded: ["Succeeded", "Успешные"],
  skipped: ["Skipped", "Пропущены"],
  cancelled: ["Cancelled", "Отменены"],
});
