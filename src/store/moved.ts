import { text } from "../language/text.ts";
import { unavailable } from "../model/errors.ts";
import { getMeta } from "./cluster/meta.ts";
import type { Db } from "./db.ts";

/** The key in `meta` that says when `db copy` moved this database elsewhere. */
export const MOVED_AT = "moved_at";

export async function unmarkMoved(db: Db): Promise<void> {
  await db.run(db.q.deleteFrom("meta").where("key", "=", MOVED_AT));
}

/** The copy has the same schedules, so serving both would run every job twice. With `allowed`, the mark is taken off. */
export async function refuseIfMoved(db: Db, path: string, allowed: boolean): Promise<void> {
  const at = await getMeta(db, MOVED_AT);
  if (at === null) return;
  if (allowed) return unmarkMoved(db);
  throw unavailable(
    "database_moved",
    text(
      `${path} was moved to PostgreSQL at ${at}, and serving both would run every job twice. Give --database the new URL. To go back to this file, stop the servers on PostgreSQL and start once with --serve-moved.`,
      `База ${path} перенесена в PostgreSQL (${at}): если запустить обе, каждая задача выполнится дважды. Укажите новый адрес в --database. Чтобы вернуться к этому файлу, остановите серверы на PostgreSQL и один раз запустите с --serve-moved.`,
    ),
  );
}
