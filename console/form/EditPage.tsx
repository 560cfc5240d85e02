import { useNavigate, useParams } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import type { FieldChange } from "../../src/model/schedules/change.ts";
import type { List } from "../../src/model/views/common.ts";
import type { ChangeView } from "../../src/model/views/history.ts";
import type { ScheduleView } from "../../src/model/views/schedules.ts";
import { ApiError, get, pathOf, send } from "../api/client.ts";
import { useResource } from "../api/queries.ts";
import { Differences } from "../schedule/Changes.tsx";
import { useForm } from "../ui/form.tsx";
import { Needs } from "../ui/Needs.tsx";
import { Page } from "../ui/Page.tsx";
import { Notice } from "../ui/Status.tsx";
import { Loaded } from "../ui/states.tsx";
import { draftOf, patchOf, requestOf } from "./draft.ts";
import { ScheduleForm } from "./ScheduleForm.tsx";
import { t } from "./words.ts";

interface Conflict {
  latest: ScheduleView;
  actor: string | undefined;
  fields: FieldChange[];
}

/** What has happened to the form's fields since `base`. */
async function conflictSince(base: ScheduleView): Promise<Conflict> {
  const [latest, changes] = await Promise.all([
    get<ScheduleView>(`schedules/${base.id}`),
    get<List<ChangeView>>(`schedules/${base.id}/changes`),
  ]);
  const old = requestOf(draftOf(base));
  const theirs = Object.entries(patchOf(draftOf(base), draftOf(latest)));
  return {
    latest,
    actor: changes.items.find((change) => change.action === "edit")?.actor,
    fields: theirs.map(([field, value]) => ({ field, old: old[field], new: value })),
  };
}

function Editing({ schedule }: { schedule: ScheduleView }): ReactNode {
  const navigate = useNavigate();
  // Live updates must not move the ground under the form.
  const [base] = useState(schedule);
  const [conflict, setConflict] = useState<Conflict>();
  const path = `schedules/${base.id}`;

  const form = useForm(
    draftOf(base),
    async function save(draft, known: ScheduleView = conflict?.latest ?? base): Promise<void> {
      try {
        await send("PATCH", path, { ...patchOf(draftOf(base), draft), version: known.version });
      } catch (error) {
        if (!(error instanceof ApiError) || error.code !== "stale_version") throw error;
        const found = await conflictSince(known);
        // A pause or a switch makes a new version too, but touches nothing here.
        return found.fields.length === 0 ? save(draft, found.latest) : setConflict(found);
      }
      await navigate({ to: `/${path}` });
    },
  );
  return (
    <ScheduleForm form={form} editing back={`/${path}`}>
      {conflict && (
        <div role="alert">
          <Notice tone="warn">
            <p>
              <strong>{t("conflict")}</strong> {conflict.actor && t("conflictBy", { actor: conflict.actor })}
            </p>
            <Differences fields={conflict.fields} />
            <p>{t("conflictHint")}</p>
          </Notice>
        </div>
      )}
    </ScheduleForm>
  );
}

export default function EditPage(): ReactNode {
  const { id } = useParams({ strict: false });
  return (
    <Loaded query={useResource<ScheduleView>(pathOf("schedules", id))}>
      {(schedule) => (
        <Page title={t("editTitle")} parent={{ to: `/schedules/${schedule.id}`, name: schedule.name }}>
          <Needs permission="edit">
            <Editing schedule={schedule} />
          </Needs>
        </Page>
      )}
    </Loaded>
  );
}
