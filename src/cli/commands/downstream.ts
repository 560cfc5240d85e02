import type { DownstreamView, RetriedRunView } from "../../model/views/flows.ts";
import type { RunView } from "../../model/views/runs.ts";
import { get, pathOf } from "../client.ts";
import type { Json } from "../define.ts";
import { say } from "../language.ts";
import { followToEnd, hasGoneWell } from "../show/run.ts";
import { answer, print, printJson, remark, warn } from "../terminal/terminal.ts";

// What `retry --downstream` adds to a retry.

const nameOf = ({ key, name, run_id }: DownstreamView["followers"][number]): string =>
  `${key ?? name}${run_id === null ? "" : ` #${run_id}`}`;

function tell({ followers, left_alone }: DownstreamView, out: (line: string) => void): void {
  const names = followers.map(nameOf).join(", ");
  out(
    names
      ? say(`After it, in order: ${names}.`, `Затем, по порядку: ${names}.`)
      : say("Nothing will run after it.", "После него ничего не выполнится."),
  );
  for (const each of left_alone) warn(`${say("Left alone", "Не затронуто")}: ${nameOf(each)}. ${each.message}`);
}

export async function previewDownstream(id: string | number, flags: Json): Promise<void> {
  answer(flags, await get<DownstreamView>(`${pathOf("runs", id)}/downstream`), (view) => {
    print(
      say(`Run ${id} would get another attempt. Nothing was done.`, `Запуск ${id} был бы повторён. Ничего не сделано.`),
    );
    tell(view, print);
  });
}

/** With `wait`, it follows each run's log in turn, and fails unless the flow ends well. */
export async function reportDownstream(run: RetriedRunView, flags: Json & { wait?: boolean }): Promise<void> {
  const downstream = run.downstream as DownstreamView;
  if (!flags.wait)
    return answer(flags, run, () => {
      print(
        say(`Requested another attempt of run ${run.id}.`, `Запрошена ещё одна попытка запуска ${run.id}.`),
        "green",
      );
      tell(downstream, print);
      remark(say(`Follow it with \`tickwell runs --flow ${run.id}\`.`, `Ход: \`tickwell runs --flow ${run.id}\`.`));
    });
  tell(downstream, remark);
  const ended: RunView[] = [];
  for (const id of [run.id, ...downstream.followers.flatMap((each) => each.run_id ?? [])])
    ended.push(await followToEnd(id, flags));
  if (flags.json) printJson({ ...ended[0], downstream });
  // A follower that was skipped for its `when` has done no wrong: if another run is at fault, that one fails the command.
  const isWell = (each: RunView): boolean => hasGoneWell(each) || each.reason === "upstream";
  process.exitCode = ended.every(isWell) ? 0 : 1;
}
