import type { ReactNode } from "react";
import type { ImportView } from "../../src/model/views/files.ts";
import { common } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { number } from "../i18n/format.ts";
import { scriptLabel } from "../scripts/label.ts";
import { Section } from "../ui/Page.tsx";
import { Chip } from "../ui/Status.tsx";
import { type Column, Table } from "../ui/Table.tsx";
import { Moment } from "../ui/Time.tsx";
import { FileProblems } from "./FileProblems.tsx";
import { SetDifferences } from "./SetDifferences.tsx";
import { t } from "./words.ts";

const MOST_SHOWN = 500;

const COLUMNS: Column<ImportView["schedules"][number]>[] = [
  {
    title: fieldName("name"),
    className: "wrap",
    cell: (each) => (
      <>
        <strong>{each.name}</strong>
        <p className="muted cut" title={scriptLabel(each)}>
          {scriptLabel(each)}
        </p>
      </>
    ),
  },
  { title: fieldName("preset"), cell: ({ description }) => description },
  {
    title: common("next"),
    cell: ({ preview: [at], timezone }) => at && <Moment at={at} zone={timezone} weekday="short" />,
  },
  {
    title: common("status"),
    width: 130,
    minor: true,
    cell: ({ action }) => <Chip tone={action === "unchanged" ? "quiet" : "busy"}>{t(action)}</Chip>,
  },
];

export function Plan({ plan: { schedules, differences, warnings } }: { plan: ImportView }): ReactNode {
  // A new schedule is in the table already.
  const detailed = differences.filter(({ kind, action }) => kind !== "schedule" || action !== "add");
  return (
    <Section title={t("willCreate")}>
      <Table
        rows={schedules.slice(0, MOST_SHOWN)}
        rowKey={({ key }) => key}
        columns={COLUMNS}
        empty={detailed.length === 0 && <p>{t("nothing")}</p>}
      />
      {schedules.length > MOST_SHOWN && (
        <p className="muted">{t("unlisted", { n: number(schedules.length - MOST_SHOWN) })}</p>
      )}
      {detailed.length > 0 && <SetDifferences differences={detailed} />}
      <FileProblems tone="warn" problems={warnings} />
    </Section>
  );
}
