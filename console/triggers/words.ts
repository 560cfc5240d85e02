import { dictionary } from "../i18n/language.ts";

export const t = dictionary("triggers", {
  unsigned: ["None: the address is the secret", "Нет: секретом служит сам адрес"],
  secretHint: ["The name of a secret, not its value.", "Имя секрета, а не его значение."],
  ifHint: ["Without it, every delivery gives a run.", "Если не задано, запуск даёт каждая доставка."],
  addressLater: ["The schedule's page shows the address.", "Адрес показан на странице расписания."],
  watchHint: [
    "It runs whenever the check passes and no run is unfinished.",
    "Выполняется, когда проходит проверка и нет незавершённых запусков.",
  ],
  noCheck: ["No check", "Без проверки"],
  checkKind: ["Check a condition with", "Чем проверять условие"],
  byScript: ["A script", "Скриптом"],
  byCommand: ["A command", "Командой"],
  checkScript: ["Script that checks", "Скрипт проверки"],
  checkCommand: ["Command that checks", "Команда проверки"],
  commandHint: ["It passes if it exits with 0.", "Проверка пройдена, если код выхода 0."],
  every: ["Check every", "Проверять каждые"],
  until: ["Give up at", "Ждать до"],
  lastCheck: ["Last check", "Последняя проверка"],
  passed: ["Passed", "Пройдена"],
  not_yet: ["Not yet", "Ещё нет"],
  broken: ["Broken", "Не работает"],
  turnedAway: ["Deliveries that gave no run", "Доставки без запуска"],
  turnedDown: ["Turned down", "Отсеяна"],
  refused: ["Refused", "Отклонена"],
  event: ["What started it", "Что вызвало запуск"],
});
