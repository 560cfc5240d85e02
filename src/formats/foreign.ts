import { type Text, text } from "../language/text.ts";

// Files that people expect a scheduler to read, and that Tickwell doesn't. Errors about their lines would only mislead.

const KNOWN: [signs: RegExp[], message: Text][] = [
  [
    [/^\[Timer\][ \t]*$/m],
    text(
      "This is a systemd timer, which Tickwell doesn't read. In tickwell.yaml, write its OnCalendar as cron and its service's ExecStart as command.",
      "Это таймер systemd: такие файлы Tickwell не читает. Запишите в tickwell.yaml его OnCalendar как cron, а ExecStart его службы как command.",
    ),
  ],
  [
    [/^\[(Unit|Service)\][ \t]*$/m],
    text(
      "This is a systemd unit, which Tickwell doesn't read. In tickwell.yaml, write its ExecStart as a schedule's command.",
      "Это юнит systemd: такие файлы Tickwell не читает. Запишите его ExecStart как command расписания в tickwell.yaml.",
    ),
  ],
  [
    [/^apiVersion:|^\s{0,20}\{\s{0,20}"(apiVersion|kind)"/m, /^kind:|"apiVersion" ?:/m],
    text(
      "This is a Kubernetes manifest, which Tickwell doesn't read. In tickwell.yaml, write a CronJob's schedule as cron and its timeZone as timezone, with a command or a script.",
      "Это манифест Kubernetes: такие файлы Tickwell не читает. Запишите в tickwell.yaml schedule из CronJob как cron, timeZone как timezone и добавьте команду или скрипт.",
    ),
  ],
];

/** What a file that could not be read is, if it is one of these. */
export const foreignFormat = (content: string): Text | undefined =>
  KNOWN.find(([signs]) => signs.every((sign) => sign.test(content)))?.[1];
