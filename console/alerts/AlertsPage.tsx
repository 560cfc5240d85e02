import { Button } from "@mantine/core";
import { useNavigate } from "@tanstack/react-router";
import { BellOff, FileText, Plus, Send } from "lucide-react";
import type { ReactNode } from "react";
import type { AlertRuleView, AlertTestView } from "../../src/model/views/alerts.ts";
import { TeamChip } from "../access/team-parts.tsx";
import { post } from "../api/client.ts";
import { useAction, useAll } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { common, pageName } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { LANGUAGES } from "../i18n/language.ts";
import { t as schedules } from "../schedules/words.ts";
import { ScriptLink } from "../scripts/ScriptLink.tsx";
import { openDialog } from "../ui/dialog-host.tsx";
import { deleteAction, editAction } from "../ui/dialogs.tsx";
import { Needs } from "../ui/Needs.tsx";
import { Page } from "../ui/Page.tsx";
import { Chip } from "../ui/Status.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { ActionMenu, type Column, Table } from "../ui/Table.tsx";
import { RuleDialog } from "./RuleDialog.tsx";
import { alertName, t } from "./words.ts";

function Triggers({ id, team, on, after_failures, origin }: AlertRuleView): ReactNode {
  return (
    <span className="row wrapping">
      <span className="muted">#{id}</span>
      {on.map((kind) => (
        <Chip key={kind}>{alertName(kind)}</Chip>
      ))}
      {after_failures > 1 && <span className="muted">{t("after", { count: after_failures })}</span>}
      <TeamChip team={team} />
      {origin && <Chip icon={FileText}>{common("fromFile", { file: origin })}</Chip>}
    </span>
  );
}

function Delivery({ run, script_missing }: AlertRuleView): ReactNode {
  return (
    <span className="row wrapping">
      <ScriptLink script_id={run} />
      {script_missing && <Chip tone="bad">{schedules("scriptMissing")}</Chip>}
    </span>
  );
}

function RuleMenu({ rule }: { rule: AlertRuleView }): ReactNode {
  const navigate = useNavigate();
  const test = useAction(async () => {
    const { items } = await post<AlertTestView>("alerts/test", { rule_id: rule.id });
    await navigate({ to: `/runs/${items[0]?.run.id}` });
  });
  return (
    <ActionMenu
      name={t("rule", { id: rule.id })}
      actions={[
        { label: t("test"), icon: Send, act: () => test.mutate() },
        rule.editable && editAction(<RuleDialog rule={rule} />),
        rule.editable && deleteAction(`alerts/${rule.id}`, t("deleteTitle"), t("deleteHint")),
      ]}
    />
  );
}

const COLUMNS: Column<AlertRuleView>[] = [
  { title: t("on"), least: 240, cell: Triggers },
  { title: t("run"), minor: true, cell: Delivery },
  { title: t("scope"), width: 180, minor: true, cell: ({ tags }) => tags.join(", ") || t("everything") },
  {
    title: fieldName("language"),
    width: 100,
    minor: true,
    className: "muted",
    cell: ({ language }) => LANGUAGES[language],
  },
  { width: 56, cell: (rule) => <RuleMenu rule={rule} /> },
];

function Rules(): ReactNode {
  return (
    <Loaded query={useAll<AlertRuleView>("alerts")}>
      {(rules) => (
        <div className="stack">
          {rules.length > 0 && <p className="muted">{t("intro")}</p>}
          <Table
            rows={rules}
            rowKey={({ id }) => id}
            columns={COLUMNS}
            empty={<Empty icon={BellOff} title={t("none")} hint={t("noneHint")} />}
          />
        </div>
      )}
    </Loaded>
  );
}

export default function AlertsPage(): ReactNode {
  const add = useCan()("admin") && (
    <Button leftSection={<Plus />} onClick={() => openDialog(<RuleDialog />)}>
      {t("new")}
    </Button>
  );
  return (
    <Page title={pageName("alerts")} actions={add}>
      <Needs permission="admin">
        <Rules />
      </Needs>
    </Page>
  );
}
