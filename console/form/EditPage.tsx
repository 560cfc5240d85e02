import { useNavigate, useParams } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { ScheduleView } from "../../src/model/views/schedules.ts";
import { pathOf } from "../api/client.ts";
import { useResource } from "../api/queries.ts";
import { useEdit } from "../ui/edit.tsx";
import { Needs } from "../ui/Needs.tsx";
import { Page } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";
import { completePatch, draftOf, MERGING, requestOf } from "./draft.ts";
import { ScheduleForm } from "./ScheduleForm.tsx";
import { t } from "./words.ts";

function Editing({ schedule }: { schedule: ScheduleView }): ReactNode {
  const navigate = useNavigate();
  const path = `schedules/${schedule.id}`;
  const form = useEdit({
    thing: schedule,
    path,
    draftOf,
    requestOf,
    complete: completePatch,
    saved: () => navigate({ to: `/${path}` }),
    ...MERGING,
  });
  return <ScheduleForm form={form} editing={schedule} back={`/${path}`} />;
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
