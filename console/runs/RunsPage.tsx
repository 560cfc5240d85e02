import { Activity } from "lucide-react";
import type { ReactNode } from "react";
import type { Status } from "../../src/model/runs/run.ts";
import type { InstanceView } from "../../src/model/views/cluster.ts";
import type { RunView } from "../../src/model/views/runs.ts";
import { TeamFilter } from "../access/team-parts.tsx";
import { useAll, useFeed } from "../api/queries.ts";
import { pageName } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { fromLocalInput, toLocalInput } from "../i18n/format.ts";
import { useScriptIds } from "../scripts/catalog.ts";
import { ClearFilters, FilterInput, UrlTabs, useFilters } from "../ui/filters.tsx";
import { Page } from "../ui/Page.tsx";
import { Chip } from "../ui/Status.tsx";
import { Empty, Feed } from "../ui/states.tsx";
import { TimeField } from "../ui/TimeField.tsx";
import { BulkRuns } from "./BulkRuns.tsx";
import { Matches } from "./Matches.tsx";
import { RunTable } from "./RunTable.tsx";
import { groupName, t } from "./words.ts";

const GROUPS: Record<string, Status[]> = {
  running: ["running", "awaiting"],
  queued: ["queued"],
  retrying: ["retrying"],
  held: ["queued", "retrying", "paused"],
  failed: ["error", "timeout"],
  succeeded: ["success"],
  skipped: ["skipped"],
  cancelled: ["cancelled"],
};

/** What can be done to all the runs of a tab at once. */
const BULK: Record<string, "cancel" | "retry"> = {
  running: "cancel",
  queued: "cancel",
  retrying: "cancel",
  held: "cancel",
  failed: "retry",
  cancelled: "retry",
};

const TIMES = ["since", "until", "ended_since", "ended_until"] as const;

function TimeFilter({ name }: { name: (typeof TIMES)[number] }): ReactNode {
  const [filters, setFilters] = useFilters();
  const at = fromLocalInput(filters[name] ?? "");
  return (
    <TimeField
      compact
      className="time-filter"
      label={t(name)}
      value={at ? toLocalInput(at) : ""}
      onChange={(typed) => setFilters({ [name]: fromLocalInput(typed) })}
    />
  );
}

function Runs({ group }: { group: string }): ReactNode {
  const [{ team, script_id, dedupe_key, instance, backfill_id, since, until, ended_since, ended_until }] = useFilters();
  const [{ schedule_id, parent, q, only }] = useFilters();
  const times = { since, until, ended_since, ended_until };
  // The overview counts runs by their ends, and so do its links.
  const byEnd = Boolean(ended_since ?? ended_until);
  const filters = {
    status: GROUPS[group]?.join(),
    only: group === "held" ? "held" : undefined,
    schedule_id,
    team,
    script_id,
    dedupe_key,
    instance,
    backfill_id,
    parent,
    ...times,
  };
  // A long backfill opens on how far it has got. Its Stop is still for all of its runs.
  const startedOnly = only === "started" && group === "all";
  const query = useFeed<RunView>("runs", startedOnly ? { ...filters, only } : filters);
  const verb = BULK[group] ?? ((backfill_id ?? parent) && group === "all" ? "cancel" : undefined);
  const instances = new Set(useAll<InstanceView>("instances").data?.map(({ name }) => name));
  return (
    <>
      <div className="toolbar">
        <FilterInput search name="q" label={t("searchLogs")} />
        <TeamFilter />
        <FilterInput name="script_id" label={fieldName("script_id")} suggestions={useScriptIds()} />
        <FilterInput name="instance" label={fieldName("instance")} suggestions={[...instances]} />
        <TimeFilter name={byEnd ? "ended_since" : "since"} />
        <TimeFilter name={byEnd ? "ended_until" : "until"} />
        {schedule_id && query.data?.[0] && <Chip>{query.data[0].schedule_name}</Chip>}
        {backfill_id && <Chip>{t("ofBackfill", { id: backfill_id })}</Chip>}
        {startedOnly && <Chip>{t("startedOnly")}</Chip>}
        {parent && <Chip>{t("ofParent", { id: parent })}</Chip>}
        {dedupe_key && <FilterInput name="dedupe_key" label={t("dedupe")} suggestions={[]} />}
        <ClearFilters
          names={[
            "q",
            "schedule_id",
            "team",
            "script_id",
            "dedupe_key",
            "instance",
            "backfill_id",
            "parent",
            "only",
            ...TIMES,
          ]}
        />
        {verb && !q && Boolean(query.data?.length) && (
          <BulkRuns verb={verb} filters={filters} label={startedOnly ? t("cancelBackfill") : undefined} />
        )}
      </div>
      {group === "held" && <p className="muted">{t("heldHint")}</p>}
      {q ? (
        <Matches key={JSON.stringify([q, filters])} query={{ ...filters, q }} />
      ) : (
        <Feed query={query}>
          {(runs) => (
            <RunTable named runs={runs} empty={<Empty icon={Activity} title={t("none")} hint={t("noneHint")} />} />
          )}
        </Feed>
      )}
    </>
  );
}

export default function RunsPage(): ReactNode {
  return (
    <Page title={pageName("runs")}>
      <UrlTabs tabs={groupName.choices}>{(group) => <Runs group={group} />}</UrlTabs>
    </Page>
  );
}
