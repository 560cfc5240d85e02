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

/** What the viewer may do. Whatever touches the script that deletes history is the admins' alone. */
export function useCan(script_id?: string): (permission: Permission) => boolean {
  const { permissions } = useSession();
  const barred = script_id === CLEANUP && !permissions.includes("admin");
  return (permission) => !barred && permissions.includes(permission);
}
