import type { AttentionKind } from "../../src/model/views/overview.ts";
import { dictionary, terms } from "../i18n/language.ts";

export const t = dictionary("overview", {
  attention: ["Needs attention", "Требует внимания"],
  calm: [
    "All is well: nothing is failing, late or stuck.",
    "Всё в порядке: нет ни сбоев, ни опозданий, ни зависших запусков.",
  ],
  unlisted: ["And {{n}} more of the same kinds.", "И ещё {{n}} того же рода."],
  runMissed: ["Run it now", "Выполнить сейчас"],
  dismiss: ["Dismiss", "Скрыть"],
  showAll: ["Show all {{n}}", "Показать все: {{n}}"],
  showFewer: ["Show fewer", "Свернуть"],
  active: ["Active schedules", "Активные расписания"],
  ofTotal: ["of {{n}}", "из {{n}}"],
  running: ["Running now", "Выполняется сейчас"],
  waiting: [
    ["{{n}} waiting", "{{n}} waiting"],
    ["{{n}} ждёт", "{{n}} ждут", "{{n}} ждут"],
  ],
  succeeded: ["Succeeded in 24 hours", "Успешно за сутки"],
  failed: ["Failed in 24 hours", "С ошибкой за сутки"],
  timeline: ["The past and the next 24 hours", "Сутки назад и сутки вперёд"],
  all: ["All schedules", "Все расписания"],
  everyMinutes: ["Runs in each {{n}} minutes", "Запусков за {{n}} минут"],
  busiest: ["Busiest ahead: {{time}}", "Пик впереди: {{time}}"],
  estimated: ["Ticks ahead are estimated", "Будущие запуски — оценка"],
  now: ["now", "сейчас"],
  upcoming: ["Upcoming", "Впереди"],
  notRun: ["Skipped or cancelled", "Пропуск или отмена"],
  delayed: ["Retrying or held", "Повтор или задержка"],
  alike: ["{{name}} and {{n}} more", "{{name}} и ещё {{n}}"],
  outcomes: ["Outcomes by day", "Итоги по дням"],
  lateness: ["Start lateness", "Опоздание старта"],
  average: ["Average", "В среднем"],
  worst: ["Worst: {{time}}", "Наибольшее: {{time}}"],
});

export const attentionName = terms<AttentionKind>("attention", {
  failed: ["Failed", "Ошибка"],
  backfill_failed: ["Backfill failed", "Сбой за прошлое"],
  late: ["Late", "Срок нарушен"],
  slow: ["Slow", "Медленно"],
  missed: ["Missed", "Не состоялось"],
  retrying: ["Retrying", "Ждёт повтора"],
  stuck: ["Running long", "Идёт долго"],
  overdue: ["Overdue", "Просрочено"],
  script_missing: ["No script", "Нет скрипта"],
  bad_timing: ["Timing broken", "Сбой расписания"],
  breaker_open: ["Target down", "Цель недоступна"],
  instance_lost: ["Instance lost", "Нет экземпляра"],
  invalid_file: ["Invalid file", "Ошибка в файле"],
});
