import type { ChangeView, EventView } from "../../src/model/views/history.ts";
import { dictionary, terms } from "../i18n/language.ts";

export const t = dictionary("schedule", {
  whyAt: ["Why not at…?", "А почему не в…?"],
  whyHint: [
    "Pick any past time to learn what happened then.",
    "Выберите любой момент в прошлом и узнайте, что тогда было.",
  ],
  yourTime: ["In your time zone: {{time}}.", "По вашему времени: {{time}}."],
  what: ["What happened", "Что произошло"],
  events: ["Events", "События"],
  changes: ["Changes", "Изменения"],
  details: ["Details", "Сведения"],
  upcoming: ["Next ticks", "Ближайшие запуски"],
  allOfScript: ["All runs of this script", "Все запуски этого скрипта"],
  durations: ["Duration of recent runs", "Длительность недавних запусков"],
  noRuns: ["No runs yet", "Запусков пока не было"],
  noRunsHint: [
    "The first will appear here at the next tick, or when someone presses Run.",
    "Первый появится здесь в срок или после нажатия «Запустить».",
  ],
  noEvents: ["No events yet", "Событий пока нет"],
  noEventsHint: [
    "Come back after the first tick: every start, skip and miss is recorded here with its reason.",
    "Загляните после первого срабатывания: здесь записан каждый старт и пропуск с его причиной.",
  ],
  event: ["Event", "Событие"],
  when: ["When", "Когда"],
  window: ["Window", "Окно"],
  hidden: ["changed", "изменено"],
  runWith: ["Run with other params…", "Запустить с другими параметрами…"],
  runWithTitle: ["Run with other params", "Запуск с другими параметрами"],
  trialRun: ["Trial run", "Пробный запуск"],
  backfill: ["Backfill…", "Выполнить за прошлый период…"],
  backfillTitle: ["Run past ticks", "Запуск за прошлый период"],
  backfillHint: ["They run one at a time, oldest first.", "Они выполняются по одному, от старых к новым."],
  backfillWhich: ["Which to run", "Какие выполнить"],
  backfillMissing: ["Only those that have not succeeded: {{n}}", "Только те, что не выполнены успешно: {{n}}"],
  backfillAll: ["All, even those that have: {{n}}", "Все, включая выполненные: {{n}}"],
  backfillOf: ["Backfill from {{from}} to {{to}}", "Запуск за период с {{from}} по {{to}}"],
  backfillProgress: ["{{ended}} of {{runs}} done.", "Готово {{ended}} из {{runs}}."],
  backfillFailed: ["Failed: {{failed}}.", "С ошибкой: {{failed}}."],
  backfillStop: ["Stop the backfill", "Остановить все"],
  backfillCount: [
    ["The range holds {{count}} tick.", "The range holds {{count}} ticks."],
    ["В периоде {{count}} срабатывание.", "В периоде {{count}} срабатывания.", "В периоде {{count}} срабатываний."],
  ],
  duplicate: ["Duplicate", "Создать копию"],
  adopt: ["Adopt", "Забрать из файла"],
  adoptTitle: ["Adopt “{{name}}”?", "Забрать «{{name}}» из файла?"],
  adoptHint: [
    "From now on it is edited here, and its entry in the file is ignored. It keeps its next tick and its history.",
    "Расписание будет редактироваться здесь, а запись в файле перестанет действовать. Ближайший запуск и история сохранятся.",
  ],
  deleteTitle: ["Delete “{{name}}”?", "Удалить «{{name}}»?"],
  deleteHint: [
    "Runs that are waiting are cancelled. Its history stays, and it can be restored.",
    "Ожидающие запуски будут отменены. История сохранится, а расписание можно будет восстановить.",
  ],
});

export const eventName = terms<EventView["type"]>("event", {
  started: ["Started", "Старт"],
  skipped: ["Skipped", "Пропуск"],
  missed: ["Missed", "Простой"],
  refused: ["Refused", "Отказ"],
  retry: ["Retry", "Повтор"],
  paused: ["Held", "Задержан"],
  lost: ["Lost", "Потерян"],
  late_result: ["Late result", "Поздний ответ"],
});

export const changeName = terms<ChangeView["action"]>("change", {
  create: ["Created", "Создано"],
  edit: ["Edited", "Изменено"],
  enable: ["Switched on", "Включено"],
  disable: ["Switched off", "Выключено"],
  pause: ["Paused", "Приостановлено"],
  resume: ["Resumed", "Возобновлено"],
  run_requested: ["Run requested", "Запрошен запуск"],
  run_withdrawn: ["Run withdrawn", "Запуск отозван"],
  cancel: ["Run stopped", "Запуск остановлен"],
  delete: ["Deleted", "Удалено"],
  renew: ["Ping address renewed", "Заменён адрес для сигналов"],
  dismiss: ["Missed tick dismissed", "Пропуск скрыт"],
  restore: ["Restored", "Восстановлено"],
  adopt: ["Adopted from its file", "Забрано из файла"],
});
