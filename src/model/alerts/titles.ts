import { type Text, text } from "../../language/text.ts";
import type { Closing, SpellKind } from "./spells.ts";

// What the beginning and the end of each kind of spell are called, and its page in the console.

interface Words {
  began: Text;
  ended: Text;
  path: string;
}

export const WORDS: Record<SpellKind, Words> = {
  failed: { began: text("Failed", "Ошибка"), ended: text("Recovered", "Снова работает"), path: "/runs" },
  missed: {
    began: text("Missed", "Пропуск"),
    ended: text("Running again", "Снова запускается"),
    path: "/schedules",
  },
  overdue: {
    began: text("Overdue", "Задержка"),
    ended: text("No longer overdue", "Задержки больше нет"),
    path: "/schedules",
  },
  stuck: { began: text("Stuck", "Зависание"), ended: text("No longer stuck", "Больше не висит"), path: "/runs" },
  late: {
    began: text("Late", "Срок нарушен"),
    ended: text("No longer late", "Выполнено после срока"),
    path: "/schedules",
  },
  slow: { began: text("Slow", "Идёт долго"), ended: text("No longer slow", "Долгий запуск завершился"), path: "/runs" },
  approval: {
    began: text("Approval needed", "Нужно одобрение"),
    ended: text("No longer waiting for approval", "Больше не ждёт одобрения"),
    path: "/",
  },
  check_broken: {
    began: text("Check broken", "Проверка сломана"),
    ended: text("Check works again", "Проверка снова работает"),
    path: "/schedules",
  },
  no_secret: {
    began: text("Deliveries refused", "Доставки отклоняются"),
    ended: text("Deliveries taken again", "Доставки снова принимаются"),
    path: "/schedules",
  },
  breaker_open: {
    began: text("Unavailable", "Нет связи"),
    ended: text("Available again", "Связь восстановлена"),
    path: "/",
  },
  instance_lost: {
    began: text("Instance lost", "Экземпляр потерян"),
    ended: text("Instance is back", "Экземпляр вернулся"),
    path: "/instances",
  },
  invalid_file: {
    began: text("Invalid file", "Ошибка в файле"),
    ended: text("Valid again", "Файл исправлен"),
    path: "/instances",
  },
  undelivered: {
    began: text("Alert not sent", "Оповещение не отправлено"),
    ended: text("Alert no longer waiting", "Оповещение больше не ждёт"),
    path: "/runs",
  },
};

export const CLOSED = text("Closed", "Закрыто");
export const CLOSINGS: Record<Closing, Text> = {
  paused: text("The schedule was paused.", "Расписание приостановлено."),
  inactive: text("The schedule was switched off.", "Расписание выключено."),
  deleted: text("The schedule was deleted.", "Расписание удалено."),
  moved: text("The schedule moved to another team.", "Расписание передано другой команде."),
  edited: text(
    "The schedule was edited, and this no longer applies.",
    "Расписание изменено, и это больше не актуально.",
  ),
  dismissed: text("A person dismissed it.", "Напоминание скрыто вручную."),
  rerun: text("A person has started what was missed.", "Пропущенное запущено вручную."),
  gone: text("The instance is gone, or no longer runs this.", "Экземпляра больше нет, или он это больше не выполняет."),
};
