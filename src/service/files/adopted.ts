import { text } from "../../language/text.ts";
import type { FileProblem, Place } from "../../model/files/file.ts";
import { getMeta, setMeta } from "../../store/cluster/meta.ts";
import type { Db, Tx } from "../../store/db.ts";

/** What the console has adopted from a set. Its entries stay ignored even if what was adopted is renamed or deleted. */
export interface Adopted {
  keys: string[];
  scripts: string[];
  /** Scripts that an adopted schedule shares with the set. They pass to the console when they leave it. */
  lent: string[];
}

export async function getAdopted(db: Db, key: string | null): Promise<Adopted> {
  return { keys: [], scripts: [], lent: [], ...JSON.parse((key && (await getMeta(db, key))) ?? "{}") };
}

export const setAdopted = (tx: Tx, key: string, adopted: Adopted): Promise<void> =>
  setMeta(tx, key, JSON.stringify(adopted));

export const ignoredEntry = ({ file, line }: Place, name: string): FileProblem => ({
  file,
  line,
  text: text(
    `"${name}" was adopted, so this entry is ignored. You can remove it.`,
    `«${name}» забрано из файла (adopt), поэтому эта запись не действует. Её можно удалить.`,
  ),
});
