import { Button } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { FileText, Plus } from "lucide-react";
import type { ReactNode } from "react";
import type { CalendarView } from "../../src/model/views/calendars.ts";
import type { FreezeView } from "../../src/model/views/freezes.ts";
import { TeamChip } from "../access/team-parts.tsx";
import { pathOf } from "../api/client.ts";
import { useAll } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { common, pageName } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { number } from "../i18n/format.ts";
import { openDialog } from "../ui/dialog-host.tsx";
import { deleteAction, editAction } from "../ui/dialogs.tsx";
import { Page, Section } from "../ui/Page.tsx";
import { Chip } from "../ui/Status.tsx";
import { Loaded } from "../ui/states.tsx";
import { ActionMenu, type Column, Table } from "../ui/Table.tsx";
import { Moment } from "../ui/Time.tsx";
import { CalendarDialog } from "./CalendarDialog.tsx";
import { FreezeDialog } from "./FreezeDialog.tsx";
import { freezeStateName, t } from "./words.ts";

const fromFile = (origin: string | null): ReactNode =>
  origin && <Chip icon={FileText}>{common("fromFile", { file: origin })}</Chip>;

const CALENDAR_COLUMNS: Column<CalendarView>[] = [
  {
    title: fieldName("calendar"),
    least: 220,
    cell: ({ id, team, origin, warnings }) => (
      <span className="row wrapping">
        <Link className="link" to={`/${pathOf("calendars", id)}`}>
          {id}
        </Link>
        <TeamChip team={team} />
        {fromFile(origin)}
        {warnings.length > 0 && (
          <Chip tone="warn" title={warnings.join(" ")}>
            {t("runsOut")}
          </Chip>
        )}
      </span>
    ),
  },
  { title: fieldName("holidays"), width: 150, minor: true, cell: ({ holidays }) => holidays },
  { title: fieldName("files"), minor: true, cell: ({ files }) => files.map(({ name }) => name).join(", ") },
  { title: t("usedBy"), width: 120, minor: true, className: "figure", cell: ({ schedules }) => number(schedules) },
];

function FreezeMenu({ freeze }: { freeze: FreezeView }): ReactNode {
  const { name, editable } = freeze;
  const allowed = useCan(freeze)("toggle") && editable;
  return (
    <ActionMenu
      name={name}
      actions={[
        allowed && editAction(<FreezeDialog freeze={freeze} />),
        allowed && deleteAction(pathOf("freezes", name), t("deleteFreeze", { name }), t("deleteFreezeHint")),
      ]}
    />
  );
}

const FREEZE_COLUMNS: Column<FreezeView>[] = [
  {
    title: fieldName("name"),
    least: 220,
    cell: ({ name, team, state, origin, note }) => (
      <>
        <span className="row wrapping">
          <strong>{name}</strong>
          <TeamChip team={team} />
          <Chip tone={state === "active" ? "warn" : "quiet"}>{freezeStateName(state)}</Chip>
          {fromFile(origin)}
        </span>
        <div className="muted wrap">{note}</div>
      </>
    ),
  },
  { title: t("from"), width: 190, minor: true, cell: ({ from }) => <Moment at={from} /> },
  { title: t("to"), width: 190, minor: true, cell: ({ to }) => <Moment at={to} /> },
  { title: t("covers"), minor: true, cell: ({ tags }) => tags.join(", ") || t("everything") },
  { width: 56, cell: (freeze) => <FreezeMenu freeze={freeze} /> },
];

const adding = (label: string, dialog: ReactNode): ReactNode => (
  <Button variant="default" leftSection={<Plus />} onClick={() => openDialog(dialog)}>
    {label}
  </Button>
);

export default function CalendarsPage(): ReactNode {
  const can = useCan();
  return (
    <Page title={pageName("calendars")}>
      <Section title={t("workingDays")} beside={can("scripts") && adding(t("new"), <CalendarDialog />)}>
        <Loaded query={useAll<CalendarView>("calendars")}>
          {(rows) => (
            <Table
              rows={rows}
              rowKey={({ id }) => id}
              columns={CALENDAR_COLUMNS}
              empty={<p className="muted">{t("none")}</p>}
            />
          )}
        </Loaded>
      </Section>
      <Section title={t("freezes")} beside={can("toggle") && adding(t("newFreeze"), <FreezeDialog />)}>
        <Loaded query={useAll<FreezeView>("freezes")}>
          {(rows) => (
            <Table
              rows={rows.toSorted((a, b) => Number(a.state === "ended") - Number(b.state === "ended"))}
              rowKey={({ name }) => name}
              columns={FREEZE_COLUMNS}
              empty={<p className="muted">{t("noFreezes")}</p>}
            />
          )}
        </Loaded>
      </Section>
    </Page>
  );
}
