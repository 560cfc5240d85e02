import { type ReactNode, useState } from "react";
import type { List } from "../../src/model/views/common.ts";
import { TeamFilter } from "../access/team-parts.tsx";
import { useResource } from "../api/queries.ts";
import { pageName } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { HOUR, MINUTE, number, span } from "../i18n/format.ts";
import { choices } from "../i18n/language.ts";
import { statusName } from "../i18n/terms.ts";
import { useScriptIds } from "../scripts/catalog.ts";
import { ClearFilters, FilterInput, FilterMenu, useFilters } from "../ui/filters.tsx";
import { Page } from "../ui/Page.tsx";
import { NewScheduleButton } from "./NoSchedules.tsx";
import { ScheduleList } from "./ScheduleList.tsx";
import { cadenceName, sortName, stateName, t } from "./words.ts";

const FILTERS = ["q", "team", "state", "last_status", "cadence", "min_duration_ms", "tag", "script_id"];
const RESULTS = [
  ...choices(["success", "error", "timeout", "cancelled", "skipped"], statusName),
  { value: "never", label: t("neverRan") },
];
const DURATIONS = [1000, 10_000, MINUTE, 10 * MINUTE, HOUR].map((ms) => ({ value: String(ms), label: span(ms) }));

export default function SchedulesPage(): ReactNode {
  const [filters] = useFilters();
  const [total, setTotal] = useState<number>();
  const query = Object.fromEntries([...FILTERS, "sort"].map((name) => [name, filters[name]]));
  return (
    <Page
      flush
      title={pageName("schedules")}
      beside={<span className="muted">{total !== undefined && number(total)}</span>}
      actions={<NewScheduleButton />}
    >
      <div className="toolbar inset">
        <FilterInput search name="q" label={t("search")} />
        <TeamFilter />
        <FilterMenu name="state" label={t("state")} choices={stateName.choices} />
        <FilterMenu name="last_status" label={t("lastResult")} choices={RESULTS} />
        <FilterMenu name="cadence" label={t("cadence")} choices={cadenceName.choices} />
        <FilterMenu name="min_duration_ms" label={t("slowerThan")} choices={DURATIONS} />
        <FilterInput name="tag" label={t("tag")} suggestions={useResource<List<string>>("tags").data?.items} />
        <FilterInput name="script_id" label={fieldName("script_id")} suggestions={useScriptIds()} />
        <ClearFilters names={FILTERS} />
        <span className="grow wide" />
        <FilterMenu name="sort" label={t("sort")} choices={sortName.choices} />
      </div>
      <ScheduleList
        key={JSON.stringify(query)}
        query={query}
        filtered={FILTERS.some((name) => filters[name])}
        onTotal={setTotal}
      />
    </Page>
  );
}
