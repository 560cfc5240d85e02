import { useParams } from "@tanstack/react-router";
import { lazy, type ReactNode, Suspense } from "react";
import type { ScheduleSnapshot } from "../../src/model/views/schedules.ts";
import { pathOf } from "../api/client.ts";
import { useResource } from "../api/queries.ts";
import { pageName } from "../i18n/common.ts";
import { Badges } from "../schedules/Badges.tsx";
import { UrlTabs } from "../ui/filters.tsx";
import { Page } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Actions } from "./Actions.tsx";
import { Backfills } from "./Backfills.tsx";
import { Changes } from "./Changes.tsx";
import { Details } from "./Details.tsx";
import { Events } from "./Events.tsx";
import { History } from "./History.tsx";
import { Why } from "./Why.tsx";
import { t } from "./words.ts";

// Its layout library is loaded only for a schedule that has neighbours.
const Graph = lazy(() => import("../flows/Graph.tsx"));

const hasNeighbours = ({ state, after, needs, has_followers, is_needed }: ScheduleSnapshot): boolean =>
  state !== "deleted" && (has_followers || is_needed || after.length + needs.length > 0);

const TABS = [
  { value: "runs", label: pageName("runs") },
  { value: "events", label: t("events") },
  { value: "changes", label: t("changes") },
];

export default function SchedulePage(): ReactNode {
  const { id } = useParams({ strict: false });
  return (
    <Loaded query={useResource<ScheduleSnapshot>(pathOf("schedules", id))}>
      {(schedule) => (
        <Page
          title={schedule.name}
          parent={{ to: "/schedules", name: pageName("schedules") }}
          beside={<Badges schedule={schedule} />}
          actions={<Actions schedule={schedule} />}
        >
          <div className="with-aside">
            <div className="stack loose">
              <Why schedule={schedule} />
              <Suspense>{hasNeighbours(schedule) && <Graph id={schedule.id} />}</Suspense>
              <Backfills schedule={schedule} />
              <UrlTabs tabs={TABS}>
                {(tab) => {
                  if (tab === "runs") return <History schedule={schedule} />;
                  return tab === "events" ? <Events schedule={schedule} /> : <Changes schedule={schedule} />;
                }}
              </UrlTabs>
            </div>
            <Details schedule={schedule} />
          </div>
        </Page>
      )}
    </Loaded>
  );
}
