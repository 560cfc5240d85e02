import { createContext, use } from "react";
import type { Permission } from "../../src/model/access/access.ts";
import type { SessionView } from "../../src/model/views/access.ts";

import { CLEANUP } from "../scripts/label.ts";

export const SessionContext = createContext<SessionView | null>(null);

export function useSession(): SessionView {
  const session = use(SessionContext);
  if (!session) throw new Error("Only the pages behind the sign-in have a session.");
  return session;
}

/**
 * What the viewer may do to a thing or, without one, in at least one team. Whatever touches the script that deletes
 * history is the admins' alone.
 */
export function useCan(thing?: { team: string | null; script_id?: string }): (permission: Permission) => boolean {
  const { permissions, teams } = useSession();
  const barred = thing?.script_id === CLEANUP && !permissions.includes("admin");
  const inTeams = Object.entries(teams).flatMap(([team, held]) => (!thing || thing.team === team ? held : []));
  return (permission) => !barred && (permissions.includes(permission) || inTeams.includes(permission));
}

/** The teams in which the viewer has a permission. */
export const useTeams = (permission: Permission): string[] =>
  Object.entries(useSession().teams).flatMap(([team, held]) => (held.includes(permission) ? team : []));
