import { dictionary } from "../i18n/language.ts";

export const t = dictionary("scripts", {
  search: ["Search scripts", "Поиск скриптов"],
  new: ["New script", "Новый скрипт"],
  id: ["Id", "Идентификатор"],
  idHint: [
    "A / or a dot puts it in a group: reports/daily.",
    "Косая черта или точка объединяет в группы: reports/daily.",
  ],
  choose: ["Choose a script", "Выберите скрипт"],
  chooseHint: [
    "Scripts come from the scripts folder, from files and from here. Pick one to see it, run it or schedule it.",
    "Скрипты берутся из папки scripts, из файлов или создаются здесь. Выберите любой, чтобы посмотреть, запустить или поставить в расписание.",
  ],
  unknown: ["No instance has the script “{{id}}”", "Скрипта «{{id}}» нет ни у одного экземпляра"],
  unknownHint: ["Add it to the scripts folder, or create it here.", "Добавьте его в папку scripts или создайте здесь."],
  noMatch: ["Nothing matches. Try another word.", "Ничего не найдено. Измените запрос."],
  runOnce: ["Run once", "Запустить один раз"],
  runTitle: ["Run {{id}} once", "Разовый запуск {{id}}"],
  schedule: ["Schedule it", "Поставить в расписание"],
  origin: ["Comes from", "Откуда"],
  stored: ["The database", "Из базы данных"],
  builtIn: ["Built in", "Встроенный"],
  library: ["The program that embeds Tickwell", "Из программы, в которую встроен Tickwell"],
  elsewhere: ["It is defined outside the console, and is changed there.", "Он задан вне консоли и меняется там же."],
  usedBy: ["Used by", "Где используется"],
  itsSchedules: ["Its schedules", "Расписания"],
  itsRuns: ["Its runs", "Запуски"],
  definition: ["Definition", "Определение"],
  rest: ["Other settings", "Другие настройки"],
  restLabel: ["Other settings, in YAML", "Другие настройки в YAML"],
  notMap: ["Expected lines such as timeout_seconds: 60.", "Ожидаются строки вида timeout_seconds: 60."],
  saved: ["The script is saved.", "Скрипт сохранён."],
  stale: [
    "Someone changed these meanwhile: {{fields}}. Save again to replace their version with yours.",
    "Тем временем кто-то изменил: {{fields}}. Сохраните ещё раз, чтобы заменить их версию своей.",
  ],
  deleteTitle: ["Delete {{id}}?", "Удалить {{id}}?"],
  deleteHint: [
    "Schedules that use it stay, but can't run until a script has this id again.",
    "Расписания с ним останутся, но не будут выполняться, пока не появится скрипт с таким же идентификатором.",
  ],
});
