import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useRef } from "react";
import type { ScheduleView } from "../../src/model/views/schedules.ts";
import { pathOf, post, send } from "../api/client.ts";
import { useResource } from "../api/queries.ts";
import { useSession } from "../api/session.ts";
import { common, pageName } from "../i18n/common.ts";
import { useFilters } from "../ui/filters.tsx";
import { useForm } from "../ui/form.tsx";
import { Needs } from "../ui/Needs.tsx";
import { Page } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";
import type { Json } from "../ui/Value.tsx";
import { blankDraft, type Draft, draftOf, requestOf, urlScriptId } from "./draft.ts";
import { ScheduleForm } from "./ScheduleForm.tsx";

function Creation({ initial, original }: { initial: Draft; original?: ScheduleView }): ReactNode {
  const navigate = useNavigate();
  // If the schedule is refused after its URL was stored, the next try replaces that script.
  const stored = useRef<string>(undefined);

  async function storeUrl({ name, url, method }: Draft): Promise<void> {
    if (stored.current) await send("DELETE", pathOf("scripts", stored.current));
    stored.current = undefined;
    await post("scripts", { id: urlScriptId(name), type: "http", url, method });
    stored.current = urlScriptId(name);
  }

  const form = useForm(initial, async (draft) => {
    if (draft.source === "url") await storeUrl(draft);
    const { id } = await post<ScheduleView>("schedules", {
      ...(original && unseen(original, draft)),
      ...requestOf(draft),
    });
    await navigate({ to: `/schedules/${id}` });
  });
  return <ScheduleForm form={form} back="/schedules" />;
}

/** What a copy keeps although the form doesn't show it. */
function unseen(original: ScheduleView, { source }: Draft): Json {
  const { group, timezone_city, shell, cwd, env, clean_env, stdin, user, success_exit_codes, skip_exit_codes } =
    original;
  const around = { shell, cwd, env, clean_env, stdin, user, success_exit_codes, skip_exit_codes };
  return { group, timezone_city, ...(source === "command" && around) };
}

function Copy({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useResource<ScheduleView>(pathOf("schedules", id))}>
      {(original) => <Creation original={original} initial={{ ...draftOf(original), name: "", key: null }} />}
    </Loaded>
  );
}

export default function NewPage(): ReactNode {
  const [{ copy, script_id }] = useFilters();
  const { timezone } = useSession();
  return (
    <Page title={common("newSchedule")} parent={{ to: "/schedules", name: pageName("schedules") }}>
      <Needs permission="create">
        {copy ? <Copy id={copy} /> : <Creation initial={blankDraft(timezone, script_id)} />}
      </Needs>
    </Page>
  );
}
