import { NativeSelect, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import type { RoleView, UserView } from "../../src/model/views/access.ts";
import { pathOf, send } from "../api/client.ts";
import { getAll, useAll } from "../api/queries.ts";
import { useTeams } from "../api/session.ts";
import { common } from "../i18n/common.ts";
import { roleName } from "../i18n/terms.ts";
import { t as shell } from "../shell/words.ts";
import { FormDialog, useDialogForm } from "../ui/dialogs.tsx";
import type { Choice } from "../ui/filters.tsx";
import { t } from "./words.ts";

export const useRoleChoices = (): Choice[] =>
  (useAll<RoleView>("roles").data ?? []).map(({ name }) => ({ value: name, label: roleName.or(name) }));

interface MembershipsProps {
  error?: string;
  value: UserView["teams"];
  onChange: (teams: UserView["teams"]) => void;
}

/** A role for each team that the user is in, and a way to add another. */
export function Memberships({ error, value, onChange }: MembershipsProps): ReactNode {
  const roles = useRoleChoices();
  const others = useTeams("admin").filter((team) => !Object.hasOwn(value, team));
  const set = (team: string, role: string): void =>
    onChange(Object.fromEntries(Object.entries({ ...value, [team]: role }).filter(([, each]) => each)));
  return (
    <>
      {Object.entries(value).map(([team, role], index) => (
        <NativeSelect
          key={team}
          label={t("roleIn", { team })}
          error={index === 0 && error}
          data={[...roles, { value: "", label: t("notMember") }]}
          value={role}
          onChange={(event) => set(team, event.currentTarget.value)}
        />
      ))}
      {others.length > 0 && (
        <NativeSelect
          label={t("addToTeam")}
          data={[{ value: "", label: t("chooseTeam") }, ...others]}
          value=""
          onChange={(event) => set(event.currentTarget.value, "viewer")}
        />
      )}
    </>
  );
}

/** For a team's admin, who can't see a user until that user is in the team. */
export function MemberDialog(): ReactNode {
  const teams = useTeams("admin");
  const form = useDialogForm({ name: "", team: teams[0] ?? "", role: "viewer" }, async ({ name, team, role }) => {
    const known = (await getAll<UserView>("users")).find(
      (user) => user.name.toLowerCase() === name.trim().toLowerCase(),
    );
    await send("PATCH", pathOf("users", name), { teams: { ...known?.teams, [team]: role }, version: known?.version });
  });
  return (
    <FormDialog title={t("addMember")} action={common("save")} form={form}>
      <TextInput data-autofocus required withAsterisk={false} {...form.text("name")} label={shell("userName")} />
      <NativeSelect data={teams} {...form.text("team")} />
      <NativeSelect data={useRoleChoices()} {...form.text("role")} />
    </FormDialog>
  );
}
