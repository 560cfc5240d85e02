import type { ScheduleView } from "../../src/model/views/schedules.ts";
import { dictionary, terms } from "../i18n/language.ts";

export const t = dictionary("flows", {
  downstream: ["Run again from here", "Повторить с этого места"],
  downstreamTitle: ["Run the flow again from #{{id}}?", "Повторить цепочку с #{{id}}?"],
  downstreamWillRun: [
    "These will run again, in this order, with the new results. A follower whose condition isn't met is skipped.",
    "Они выполнятся заново, по порядку и с новыми результатами. Если условие запуска не выполнено, шаг будет пропущен.",
  ],
  downstreamLeft: ["These are left as they are:", "Останутся как есть:"],
  downstreamConfirm: ["Run them again", "Выполнить заново"],
  flow: ["Flow", "Цепочка"],
  graph: ["Neighbours", "Связи"],
  follows: ["follows", "идёт следом"],
  waits: ["waits at its own tick", "ждёт в своё время"],
  leftOut: [
    ["{{count}} more lies further off.", "{{count}} more lie further off."],
    [
      "Ещё {{count}} расписание не показано.",
      "Ещё {{count}} расписания не показаны.",
      "Ещё {{count}} расписаний не показано.",
    ],
  ],
  neverRan: ["No runs yet", "Запусков не было"],
  toCome: ["To come", "Впереди"],
  after: ["after {{names}}", "после {{names}}"],
  showAll: ["Show all {{total}}", "Показать все: {{total}}"],
  cancel: ["Cancel the flow", "Отменить цепочку"],
  cancelTitle: ["Cancel this flow?", "Отменить эту цепочку?"],
  cancelHint: [
    "Its unfinished runs are stopped, and the followers that are still to come don't run.",
    "Незавершённые запуски остановятся, а те, что ещё впереди, не выполнятся.",
  ],
  runAlone: ["Run without its followers", "Запустить без последователей"],
  getsKey: ["gets a key made from its name", "получит ключ по своему названию"],
  afterHint: [
    "It runs once each time they do. They must all begin with the same schedule.",
    "Запускается по разу вслед за ними. Все они должны начинаться с одного расписания.",
  ],
  manualHint: ["It has no ticks, and runs only by hand.", "Запускается только вручную."],
  needsHint: [
    "Each tick waits until these have succeeded for their latest tick.",
    "Каждое срабатывание ждёт, пока они успешно выполнятся за своё последнее срабатывание.",
  ],
});

export const whenName = terms<ScheduleView["when"]>("when", {
  succeeded: ["If all succeeded", "Если все успешны"],
  failed: ["If one failed", "Если есть ошибка"],
  ended: ["However they ended", "При любом исходе"],
});
