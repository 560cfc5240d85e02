import type { Format } from "../../src/model/files/file.ts";
import { dictionary, terms } from "../i18n/language.ts";

export const t = dictionary("import", {
  content: ["The file's text", "Текст файла"],
  hint: [
    "Paste a crontab, or drop a file here: a crontab, Tickwell YAML, a BGERP configuration or Workflow Engine XML. Nothing is created until you confirm.",
    "Вставьте crontab или перетащите сюда файл: crontab, YAML Tickwell, конфигурацию BGERP или XML Workflow Engine. Без подтверждения ничего не создаётся.",
  ],
  choose: ["Choose a file", "Выбрать файл"],
  unreadable: [
    "Can't read {{name}} as text. Save it as UTF-8.",
    "Не удаётся прочитать {{name}} как текст. Сохраните файл в UTF-8.",
  ],
  export: ["Export as YAML", "Выгрузить в YAML"],
  fileName: ["File name", "Имя файла"],
  format: ["Format", "Формат"],
  byName: ["By the file's name", "По имени файла"],
  fallback: ["One script for all tasks", "Один скрипт для всех задач"],
  willCreate: ["What it will create", "Что будет создано"],
  scripts: ["And the scripts: {{ids}}.", "А также скрипты: {{ids}}."],
  nothing: ["It holds no schedules. Check the format.", "В файле нет расписаний. Проверьте формат."],
  unlisted: ["And {{n}} more.", "И ещё {{n}}."],
  activate: ["Switch them on at once", "Сразу включить"],
  activateHint: [
    "Stop the old scheduler first, or each job will run twice.",
    "Сначала остановите прежний планировщик, иначе задачи выполнятся дважды.",
  ],
  import: [
    ["Import {{count}} schedule", "Import {{count}} schedules"],
    ["Импортировать {{count}} расписание", "Импортировать {{count}} расписания", "Импортировать {{count}} расписаний"],
  ],
  imported: [
    ["Imported {{count}} schedule.", "Imported {{count}} schedules."],
    [
      "Импортировано {{count}} расписание.",
      "Импортировано {{count}} расписания.",
      "Импортировано {{count}} расписаний.",
    ],
  ],
  create: ["New", "Новое"],
  update: ["Changed", "Изменится"],
  unchanged: ["Unchanged", "Без изменений"],
});

export const formatName = terms<Format>("fileFormat", {
  crontab: ["Crontab", "Crontab"],
  "system-crontab": ["System crontab, with users", "Системный crontab, с пользователями"],
  yaml: ["Tickwell YAML", "YAML Tickwell"],
  bgerp: ["BGERP configuration", "Конфигурация BGERP"],
  "workflow-xml": ["Workflow Engine XML", "XML Workflow Engine"],
});
