import { freezeFields, freezeOf, type WrittenFreeze, writtenFreeze } from "../../../model/freezes/freeze.ts";
import { indexBy } from "../../../model/lists.ts";
import { currentFreezes } from "../../../store/freezes/freezes.ts";
import { changeFreeze } from "../../freezes/storing.ts";
import { namedKind } from "./named.ts";

export const freezes = namedKind<WrittenFreeze>({
  name: "freeze",
  async stored({ db }) {
    const all = (await currentFreezes(db)).map((each) => ({ ...each, id: each.name, definition: writtenFreeze(each) }));
    return indexBy(all, ({ id }) => id);
  },
  wanted: ({ set }) => set.freezes,
  async put({ cluster, tx, actor }, items) {
    const stored = indexBy(await currentFreezes(tx), ({ name }) => name);
    for (const { id, definition, owner, source } of items)
      await changeFreeze(cluster, tx, actor, stored.get(id), {
        ...freezeOf(id, freezeFields.parse(definition)),
        owner,
        source,
      });
  },
  async remove({ cluster, tx, actor }, names) {
    for (const was of await currentFreezes(tx))
      if (names.includes(was.name)) await changeFreeze(cluster, tx, actor, was, null);
  },
});
