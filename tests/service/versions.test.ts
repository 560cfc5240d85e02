import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { openApi } from "../support/http-api.ts";

const password = "long enough";

describe.each(ENGINES)("on %s", (kind) => {
  test("an edit that is based on an older version is refused, for every kind of thing", async () => {
    const api = await openApi(kind);
    for (const [list, thing, path, first, second] of [
      ["users", { name: "ann", password, role: "operator" }, "ann", { role: "viewer" }, { role: "operator", password }],
      ["roles", { name: "r", permissions: ["view", "run"] }, "r", { permissions: ["view"] }, { permissions: ["run"] }],
      ["alerts", { on: ["failed"], run: "job" }, "1", { tags: ["db"] }, { after_failures: 2 }],
      ["scripts", { id: "s", type: "shell", command: "true" }, "s", { title: "One" }, { command: "false" }],
    ]) {
      const edit = `PATCH /${list}/${path}`;
      const { version } = await api.ok(`POST /${list}`, thing);
      const changed = await api.ok(edit, { ...first, version });
      expect(await api.outcome(edit, { ...second, version }), list).toMatch(/^409/);
      expect(await api.ok(`GET /${list}/${path}`)).toEqual(changed);
      expect(await api.outcome(edit, { ...second, version: changed.version }), list).toBe("200");
    }
  });

  test("a custom role can't pass for another", async () => {
    const api = await openApi(kind);
    await api.ok("POST /roles", { name: "on-call", permissions: ["view"] });
    for (const name of ["Operator", "administrator", "Оператор", "On-Call"])
      expect(await api.outcome("POST /roles", { name, permissions: ["view"] }), name).toBe("409 name_taken");
  });
});
