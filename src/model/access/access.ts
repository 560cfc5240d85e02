import { text } from "../../language/text.ts";
import { TickwellError } from "../errors.ts";

export const PERMISSIONS = [
  "view",
  "create",
  "edit",
  "toggle",
  "run",
  "delete",
  "restore",
  "scripts",
  "admin",
] as const;
export type Permission = (typeof PERMISSIONS)[number];

export const BUILT_IN_ROLES: ReadonlyMap<string, readonly Permission[]> = new Map<string, readonly Permission[]>([
  ["viewer", ["view"]],
  ["operator", ["view", "create", "edit", "toggle", "run", "delete", "restore"]],
  ["admin", PERMISSIONS],
]);

/** Who is asking. The name goes into the audit trail. */
export interface Actor {
  name: string;
  permissions: readonly Permission[];
}

/** The name under which the scheduler's own changes are audited. */
export const SCHEDULER = "tickwell";

/** The program that embeds the library. */
export const LIBRARY: Actor = { name: "library", permissions: PERMISSIONS };

export const can = (actor: Actor, permission: Permission): boolean => actor.permissions.includes(permission);

export function need(actor: Actor, ...permissions: Permission[]): void {
  const lacking = permissions.find((permission) => !can(actor, permission));
  if (lacking)
    throw new TickwellError(
      "forbidden",
      "forbidden",
      text(`This needs the "${lacking}" permission.`, `Для этого нужно разрешение «${lacking}».`),
    );
}
