import { isLive } from "../../model/cluster/instance.ts";
import type { Session } from "../../store/access/accounts.ts";
import { listLeases } from "../../store/cluster/leases.ts";
import type { Db } from "../../store/db.ts";
import type { Services } from "../context.ts";
import { markOf, sameSecret } from "./credentials.ts";

type AdminOrigin = Pick<Session, "admin_mark" | "admin_lease">;

/**
 * This process's admin token, which is never stored. Its sessions and links record where they came from, so that they
 * end when the token is replaced. Each instance of a cluster may have a token of its own.
 */
export class AdminToken {
  private readonly services: Services;
  private readonly token: string | undefined;
  private mark: Promise<string> | undefined;

  constructor(services: Services, token: string | undefined) {
    this.services = services;
    this.token = token;
  }

  is(given: string): boolean {
    return Boolean(this.token) && sameSecret(given, String(this.token));
  }

  /** The first call takes as long as checking a password, so make it outside a transaction. */
  async origin(): Promise<AdminOrigin> {
    if (this.token) this.mark ??= markOf(this.token, this.services.cluster.signing_key);
    return { admin_mark: (await this.mark) ?? null, admin_lease: this.services.local.token };
  }

  /** Whether that token is still in use: here, or by the other process that was shown it. */
  async stillStands(db: Db, { admin_mark, admin_lease }: AdminOrigin, now: number): Promise<boolean> {
    const own = await this.origin();
    if (admin_mark !== null && admin_mark === own.admin_mark) return true;
    if (admin_lease === own.admin_lease) return false;
    return (await listLeases(db)).some((lease) => lease.token === admin_lease && isLive(lease, now));
  }
}
