import { type Text, text } from "../../language/text.ts";
import type { LimitName, Usage } from "../runs/limits.ts";
import { limitReached } from "../runs/limits.ts";
import type { Run } from "../runs/run.ts";
import type { ScriptSummary } from "../scripts/script.ts";

export interface LimitWait {
  limit: LimitName;
  /** The rest of a sentence whose subject is the run. */
  words: Text;
}

/** The limit of its script that holds back a run which is otherwise ready, if one does. */
export function limitWait({ partition }: Run, script?: ScriptSummary, usage?: Usage): LimitWait | null {
  const limit = script && usage && limitReached(script, usage, partition);
  if (!limit) return null;
  const { id, max_concurrency, partition_concurrency, rate_limit } = script;
  const which = {
    max_concurrency: text(
      `is at its max_concurrency of ${max_concurrency}. Raise that, or let another of its runs end.`,
      `достиг max_concurrency (${max_concurrency}). Увеличьте предел или дождитесь конца другого запуска.`,
    ),
    partition_concurrency: text(
      `is at its partition_concurrency of ${partition_concurrency} for "${partition}". Raise that, or let another run of that partition end.`,
      `достиг partition_concurrency (${partition_concurrency}) для раздела «${partition}». Увеличьте предел или дождитесь конца другого запуска этого раздела.`,
    ),
    rate_limit: text(
      `is at its rate_limit of ${rate_limit?.max} in ${rate_limit?.per_seconds} s.`,
      `достиг rate_limit: ${rate_limit?.max} за ${rate_limit?.per_seconds} с.`,
    ),
  }[limit];
  return { limit, words: text(`waits because the script "${id}" ${which.en}`, `ждёт: скрипт «${id}» ${which.ru}`) };
}
