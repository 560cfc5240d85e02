import { type Text, text } from "../../language/text.ts";

/** Where the tables go in PostgreSQL, unless the `schema` setting names another place. */
export const DEFAULT_SCHEMA = "tickwell";

/** Why the database can't be used. The words name no path and no host, because `/readyz` shows them to anyone. */
export const DATABASE_PROBLEMS = {
  silent: text("It doesn't answer.", "Она не отвечает."),
  read_only: text("Its server is read-only, as a standby is.", "Её сервер доступен только для чтения, как резервный."),
  deleted: text(
    "Its file was deleted or replaced while in use. Put it back, or stop the server and restore a backup.",
    "Её файл удалён или заменён во время работы. Верните его или остановите сервер и восстановите резервную копию.",
  ),
  emptied: text(
    "Its file held data, and has been cut to 0 bytes. With the server stopped, restore a backup.",
    "В её файле были данные, а теперь его размер — 0 байт. При остановленном сервере восстановите резервную копию.",
  ),
  malformed: text(
    "Its file is malformed. With the server stopped, restore a backup.",
    "Её файл повреждён. При остановленном сервере восстановите резервную копию.",
  ),
  full: text("Its disk is full.", "На её диске нет места."),
  unwritable: text("Writing to its file fails.", "Запись в её файл не удаётся."),
} satisfies Record<string, Text>;

export type DatabaseProblem = keyof typeof DATABASE_PROBLEMS;
