import type { ReactNode } from "react";
import { useCan, useTeams } from "../api/session.ts";
import { pageName } from "../i18n/common.ts";
import { choices } from "../i18n/language.ts";
import { UrlTabs } from "../ui/filters.tsx";
import { Needs } from "../ui/Needs.tsx";
import { Page } from "../ui/Page.tsx";
import { Roles } from "./Roles.tsx";
import { Teams } from "./Teams.tsx";
import { Tokens } from "./Tokens.tsx";
import { Users } from "./Users.tsx";
import { t } from "./words.ts";

const PANELS: Record<string, ReactNode> = { users: <Users />, roles: <Roles />, tokens: <Tokens />, teams: <Teams /> };

export default function AccessPage(): ReactNode {
  const everywhere = useCan({ team: null })("admin");
  const inUse = useTeams("admin").length > 0;
  const tabs = ["users", everywhere && "roles", "tokens", everywhere && inUse && "teams"] as const;
  return (
    <Page title={pageName("access")}>
      <Needs permission="admin">
        <UrlTabs
          tabs={choices(
            tabs.filter((tab) => tab !== false),
            t,
          )}
        >
          {(tab) => PANELS[tab]}
        </UrlTabs>
      </Needs>
    </Page>
  );
}
