import { TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import type { RoleView } from "../../src/model/views/access.ts";
import { pathOf } from "../api/client.ts";
import { common } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { roleName } from "../i18n/terms.ts";
import { closeDialog } from "../ui/dialog-host.tsx";
import { deleteAction, editAction, FormDialog } from "../ui/dialogs.tsx";
import { useEdit } from "../ui/edit.tsx";
import { Chip } from "../ui/Status.tsx";
import { ActionMenu, type Column } from "../ui/Table.tsx";
import { PERMISSIONS_COLUMN, PermissionsInput, Register } from "./shared.tsx";
import { t } from "./words.ts";

function RoleDialog({ role }: { role?: RoleView }): ReactNode {
  const form = useEdit({
    thing: role,
    path: role ? pathOf("roles", role.name) : "roles",
    draftOf: (stored) => ({ name: stored?.name ?? "", permissions: stored?.permissions ?? ["view" as const] }),
    sets: ["permissions"],
    saved: closeDialog,
  });
  return (
    <FormDialog title={role?.name ?? t("newRole")} action={common(role ? "save" : "create")} form={form}>
      {!role && <TextInput data-autofocus {...form.text("name")} />}
      <PermissionsInput {...form.field("permissions")} />
    </FormDialog>
  );
}

const COLUMNS: Column<RoleView>[] = [
  {
    title: fieldName("role"),
    cell: ({ name, built_in }) => (
      <span className="row wrapping">
        <strong className="cut">{roleName.or(name)}</strong> {built_in && <Chip>{t("builtIn")}</Chip>}
      </span>
    ),
  },
  PERMISSIONS_COLUMN,
  {
    width: 56,
    cell: (role) =>
      !role.built_in && (
        <ActionMenu
          name={role.name}
          actions={[
            editAction(<RoleDialog role={role} />),
            deleteAction(pathOf("roles", role.name), t("deleteTitle", { name: role.name }), t("deleteRole")),
          ]}
        />
      ),
  },
];

export function Roles(): ReactNode {
  return (
    <Register
      path="roles"
      hint={t("rolesHint")}
      add={{ label: t("newRole"), dialog: <RoleDialog /> }}
      columns={COLUMNS}
    />
  );
}
