import type { ReactNode } from "react";
import { pageName } from "../i18n/common.ts";
import { choices } from "../i18n/language.ts";
import { UrlTabs } from "../ui/filters.tsx";
import { Needs } from "../ui/Needs.tsx";
import { Page } from "../ui/Page.tsx";
import { Roles } from "./Roles.tsx";
import { Tokens } from "./Tokens.tsx";
import { Users } from "./Users.tsx";
import { t } from "./words.ts";

const PANELS: Record<string, ReactNode> = { users: <Users />, roles: <Roles />, tokens: <Tokens /> };

export default function AccessPage(): ReactNode {
  return (
    <Page title={pageName("access")}>
      <Needs permission="admin">
        <UrlTabs tabs={choices(["users", "roles", "tokens"], t)}>{(tab) => PANELS[tab]}</UrlTabs>
      </Needs>
    </Page>
  );
}
