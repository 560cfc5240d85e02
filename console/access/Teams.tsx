import { TextInput } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { TeamView, UserView } from "../../src/model/views/access.ts";
import { pathOf, post } from "../api/client.ts";
import { useAll } from "../api/queries.ts";
import { common } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { deleteAction, FormDialog, useDialogForm } from "../ui/dialogs.tsx";
import { ActionMenu } from "../ui/Table.tsx";
import { Register } from "./shared.tsx";
import { t } from "./words.ts";

export function TeamDialog(): ReactNode {
  const form = useDialogForm({ name: "" }, (values) => post("teams", values));
  return (
    <FormDialog title={t("newTeam")} action={common("create")} form={form}>
      <TextInput data-autofocus description={t("teamNameHint")} {...form.text("name")} />
    </FormDialog>
  );
}

export function Teams(): ReactNode {
  const users = useAll<UserView>("users").data ?? [];
  const membersOf = (team: string): string[] =>
    users.flatMap(({ name, teams }) => (Object.hasOwn(teams, team) ? name : []));
  return (
    <Register<TeamView>
      path="teams"
      hint={t("teamsHint")}
      add={{ label: t("newTeam"), dialog: <TeamDialog /> }}
      columns={[
        {
          title: fieldName("team"),
          cell: ({ name }) => (
            <Link to="/schedules" search={{ team: name }}>
              <strong>{name}</strong>
            </Link>
          ),
        },
        { title: t("members"), className: "muted", cell: ({ name }) => membersOf(name).join(", ") },
        {
          width: 56,
          cell: ({ name }) => (
            <ActionMenu
              name={name}
              actions={[deleteAction(pathOf("teams", name), t("deleteTitle", { name }), t("deleteTeam"))]}
            />
          ),
        },
      ]}
    />
  );
}
