import { text } from "../../language/text.ts";
import type { FileProblem, FileSet } from "../../model/files/file.ts";
import { optionName } from "../option-names.ts";

/** A warning for each crontab whose jobs name no user, if this process would run them as root. */
export function rootWarnings(schedules: FileSet["schedules"], sent: boolean): FileProblem[] {
  if (process.getuid?.() !== 0) return [];
  const option = optionName({ sent }, "--user");
  const message = text(
    `These jobs will run as root. To name another user, use ${option.en}.`,
    `Эти задачи будут выполняться от имени root. Другого пользователя задаёт ${option.ru}.`,
  );
  const files = schedules.flatMap(({ file, host_bound, definition }) => (host_bound && !definition.user ? file : []));
  return [...new Set(files)].map((file) => ({ file, line: null, text: message }));
}
