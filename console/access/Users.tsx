import { NativeSelect, TextInput } from "@mantine/core";
import { UserPlus } from "lucide-react";
import type { ReactNode } from "react";
import type { RoleView, UserView } from "../../src/model/views/access.ts";
import { useAll } from "../api/queries.ts";
import { useSession } from "../api/session.ts";
import { common } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { roleName } from "../i18n/terms.ts";
import { NewPassword } from "../shell/SignIn.tsx";
import { t as shell } from "../shell/words.ts";
import { closeDialog } from "../ui/dialog-host.tsx";
import { deleteAction, editAction, FormDialog } from "../ui/dialogs.tsx";
import { useEdit } from "../ui/edit.tsx";
import { Chip } from "../ui/Status.tsx";
import { Empty } from "../ui/states.tsx";
import { ActionMenu } from "../ui/Table.tsx";
import { Ago } from "../ui/Time.tsx";
import { Register } from "./shared.tsx";
import { t } from "./words.ts";

function UserDialog({ user }: { user?: UserView }): ReactNode {
  const roles = useAll<RoleView>("roles").data ?? [];
  const form = useEdit({
    thing: user,
    path: user ? `users/${user.id}` : "users",
    draftOf: (stored) => ({ name: stored?.name ?? "", role: stored?.role ?? "viewer", password: "" }),
    saved: closeDialog,
  });
  return (
    <FormDialog title={user?.name ?? t("newUser")} action={common(user ? "save" : "create")} form={form}>
      <TextInput data-autofocus autoComplete="off" {...form.text("name")} label={shell("userName")} />
      <NativeSelect
        data={roles.map(({ name }) => ({ value: name, label: roleName.or(name) }))}
        {...form.text("role")}
      />
      <NewPassword {...form.text("password")} {...(user && { description: t("keepPassword") })} />
    </FormDialog>
  );
}

export function Users(): ReactNode {
  const me = useSession().name;
  return (
    <Register<UserView>
      path="users"
      hint={t("usersHint")}
      add={{ label: t("newUser"), dialog: <UserDialog /> }}
      empty={<Empty icon={UserPlus} title={t("noUsers")} hint={t("noUsersHint")} />}
      columns={[
        {
          title: shell("userName"),
          cell: ({ name }) => (
            <span className="row">
              <strong className="cut">{name}</strong> {name === me && <Chip>{t("you")}</Chip>}
            </span>
          ),
        },
        { title: fieldName("role"), cell: ({ role }) => role && roleName.or(role) },
        {
          title: t("created"),
          width: 160,
          minor: true,
          className: "muted",
          cell: ({ created_at }) => <Ago at={created_at} />,
        },
        {
          width: 56,
          cell: (user) => (
            <ActionMenu
              name={user.name}
              actions={[
                editAction(<UserDialog user={user} />),
                user.name !== me &&
                  deleteAction(`users/${user.id}`, t("deleteTitle", { name: user.name }), t("deleteUser")),
              ]}
            />
          ),
        },
      ]}
    />
  );
}
