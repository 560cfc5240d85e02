import { Textarea, TextInput } from "@mantine/core";
import { LockKeyhole, Pencil } from "lucide-react";
import type { ReactNode } from "react";
import type { SecretView } from "../../src/model/views/secrets.ts";
import { Register } from "../access/shared.tsx";
import { TeamChip, TeamField } from "../access/team-parts.tsx";
import { pathOf, send } from "../api/client.ts";
import { useAll } from "../api/queries.ts";
import { useCan, useTeams } from "../api/session.ts";
import { common, pageName } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { openDialog } from "../ui/dialog-host.tsx";
import { deleteAction, FormDialog, useDialogForm } from "../ui/dialogs.tsx";
import { Needs } from "../ui/Needs.tsx";
import { Page } from "../ui/Page.tsx";
import { Chip, Notice } from "../ui/Status.tsx";
import { Empty } from "../ui/states.tsx";
import { ActionMenu, type Column } from "../ui/Table.tsx";
import { Ago } from "../ui/Time.tsx";
import { t } from "./words.ts";

const useSecrets = (): SecretView[] => useAll<SecretView>("secrets").data ?? [];

const templateFor = (name: string): string =>
  `$\{{ secrets${/^[a-z_]\w*$/i.test(name) ? `.${name}` : `["${name}"]`} }}`;

function ValueDialog({ secret }: { secret?: SecretView }): ReactNode {
  const initial = { name: secret?.name ?? "", team: secret?.team ?? null, value: "" };
  const form = useDialogForm(initial, ({ name, ...body }) => send("PUT", pathOf("secrets", name.trim()), body));
  const name = form.values.name.trim();
  const everywhere = useCan({ team: null })("scripts");
  const [own] = useTeams("scripts");
  const team = form.values.team ?? (everywhere ? null : own);
  const taken = useSecrets().some((each) => each.name === name && each.team === team);
  const title = secret ? t("replaceTitle", { name }) : t("new");
  return (
    <FormDialog title={title} action={common("save")} form={form}>
      {!secret && (
        <TextInput
          data-autofocus
          required
          withAsterisk={false}
          autoComplete="off"
          description={`${t("nameHint")} ${templateFor(name || "API_KEY")}`}
          {...form.text("name")}
        />
      )}
      {!secret && <TeamField permission="scripts" {...form.field("team")} />}
      {/* A browser's spelling check may send what is typed to its maker. */}
      <Textarea
        data-autofocus={secret && true}
        autosize
        minRows={2}
        maxRows={10}
        autoComplete="off"
        autoCapitalize="none"
        spellCheck={false}
        description={t("valueHint")}
        {...form.text("value")}
        label={t("value")}
      />
      {!secret && taken && !form.pending && <Notice tone="warn">{t("replaces")}</Notice>}
    </FormDialog>
  );
}

const usersOf = ({ scripts, schedules, settings }: SecretView): string =>
  [...scripts, ...schedules, ...settings].join(", ");

function Actions(secret: SecretView): ReactNode {
  const { name, team } = secret;
  const path = pathOf("secrets", name) + (team === null ? "" : `?${new URLSearchParams({ team })}`);
  const names = usersOf(secret);
  const replace = { label: t("replace"), icon: Pencil, act: () => openDialog(<ValueDialog secret={secret} />) };
  const remove = deleteAction(path, t("deleteTitle", { name }), names ? t("deleteUsed", { names }) : t("deleteHint"));
  return <ActionMenu name={team === null ? name : `${name} (${team})`} actions={[replace, remove]} />;
}

const COLUMNS: Column<SecretView>[] = [
  {
    title: fieldName("name"),
    cell: ({ name, team, overridden_on }) => (
      <>
        <strong>{name}</strong> <TeamChip team={team} />{" "}
        {overridden_on.length > 0 && <Chip tone="warn">{t("overridden", { names: overridden_on.join(", ") })}</Chip>}
      </>
    ),
  },
  { title: t("usedBy"), minor: true, className: "muted", cell: (secret) => usersOf(secret) || t("unused") },
  { title: t("setBy"), width: 140, minor: true, className: "muted", cell: ({ set_by }) => set_by },
  { title: t("setAt"), width: 130, cell: ({ set_at }) => <Ago at={set_at} /> },
  { width: 56, cell: Actions },
];

function Secrets(): ReactNode {
  return (
    <>
      {useSecrets().some((each) => !each.readable) && <Notice tone="bad">{t("unreadable")}</Notice>}
      <Register
        path="secrets"
        hint={t("intro")}
        add={{ label: t("new"), dialog: <ValueDialog /> }}
        columns={COLUMNS}
        empty={<Empty icon={LockKeyhole} title={t("none")} hint={t("noneHint")} />}
      />
    </>
  );
}

export default function SecretsPage(): ReactNode {
  return (
    <Page title={pageName("secrets")}>
      <Needs permission="scripts">
        <Secrets />
      </Needs>
    </Page>
  );
}
