import { dictionary } from "../i18n/language.ts";

export const t = dictionary("secrets", {
  intro: [
    "A stored secret is encrypted, and nobody can read it back. Scripts name it in a template.",
    "Хранимый секрет зашифрован, и прочитать его нельзя. Скрипты обращаются к нему по имени в шаблоне.",
  ],
  new: ["New secret", "Новый секрет"],
  none: ["No stored secrets yet", "Хранимых секретов пока нет"],
  noneHint: [
    "Store a password or a key here, and every instance can use it.",
    "Сохраните здесь пароль или ключ, и им сможет пользоваться любой экземпляр.",
  ],
  value: ["Value", "Значение"],
  valueHint: ["It is not shown again.", "Больше оно показано не будет."],
  nameHint: ["In a script:", "В скрипте:"],
  replace: ["Set a new value", "Задать новое значение"],
  replaceTitle: ["A new value for {{name}}", "Новое значение {{name}}"],
  replaces: [
    "A secret with this name exists. Saving replaces its value for good.",
    "Секрет с таким именем уже есть. Сохранение заменит его значение безвозвратно.",
  ],
  usedBy: ["Used by", "Используют"],
  unused: ["Nothing yet", "Пока никто"],
  setAt: ["Set", "Задан"],
  setBy: ["Set by", "Кем задан"],
  overridden: ["Overridden on {{names}}", "Переопределён на {{names}}"],
  unreadable: [
    "This server can't decrypt the stored secrets: its key is wrong or missing. The overview says what to do.",
    "Этот сервер не может расшифровать хранимые секреты: ключ неверен или отсутствует. Что делать, сказано в обзоре.",
  ],
  deleteTitle: ["Delete {{name}}?", "Удалить {{name}}?"],
  deleteHint: ["Its value can't be brought back.", "Вернуть его значение будет нельзя."],
  deleteUsed: [
    "Its value can't be brought back, and these will wait until they have it again: {{names}}.",
    "Вернуть его значение будет нельзя, а вот кто будет его ждать: {{names}}.",
  ],
});
