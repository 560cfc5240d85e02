import { describe, expect, test } from "vitest";
import { PERMISSIONS } from "../../src/model/access/access.ts";
import { setupToken } from "../../src/service/access/users.ts";
import { ENGINES } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";

const password = "long enough";
const code = (promise: Promise<unknown>) =>
  promise.then(
    () => "done",
    (error) => error.code,
  );

describe.each(ENGINES)("on %s", (kind) => {
  test("the last admin stays, however one goes about it", async () => {
    const { users, roles } = await openScheduler(kind);
    await roles.create({ name: "owner", permissions: [...PERMISSIONS] });
    await users.create({ name: "ann", password, role: "owner" });
    expect(await code(users.delete("ann"))).toBe("last_admin");
    expect(await code(users.update("ann", { role: "operator" }))).toBe("last_admin");
    expect(await code(roles.update("owner", { permissions: ["admin"] }))).toBe("last_admin");
    expect(await code(roles.delete("owner"))).toBe("role_in_use");
    expect(await code(roles.update("admin", { permissions: ["view"] }))).toBe("built_in");

    await users.create({ name: "bob", password, role: "admin" });
    const racers = [users.delete("ann"), users.update("bob", { role: "viewer" })];
    expect((await Promise.all(racers.map(code))).sort()).toEqual(["done", "last_admin"]);
  });

  test("nobody grants, or takes over, more than they have", async () => {
    const scheduler = await openScheduler(kind);
    await scheduler.users.create({ name: "root", password, role: "admin" });
    await scheduler.roles.create({ name: "coder", permissions: ["scripts"] });
    const { users, roles, tokens } = scheduler.as("admin", "view");
    await users.create({ name: "ann", password, role: "viewer" });
    await roles.create({ name: "mine", permissions: ["view"] });
    for (const attempt of [
      () => tokens.create({ name: "t", permissions: ["scripts"] }),
      () => roles.create({ name: "more", permissions: ["view", "run"] }),
      () => roles.update("mine", { permissions: ["scripts"] }),
      () => roles.delete("coder"),
      () => users.create({ name: "bob", password, role: "coder" }),
      () => users.update("ann", { role: "admin" }),
      () => users.update("root", { password }),
      () => users.delete("root"),
    ])
      expect(await code(attempt()), String(attempt)).toBe("forbidden");
  });

  test("every change is audited, and no secret is stored or shown", async () => {
    const { users, roles, tokens, changes, engine, as } = await openScheduler(kind);
    await roles.create({ name: "r", permissions: ["run", "view", "run"] });
    await users.create({ name: "ann", password, role: "r" });
    await users.update("ANN", { role: "viewer", password: `${password}!` });
    await users.update("ann", { role: "viewer" });
    const { token, id } = await tokens.create({ name: "ci", permissions: ["view"] });
    const { store } = engine.cluster;
    const tables = (["users", "tokens", "changes"] as const).map((table) =>
      store.all(store.q.selectFrom(table).selectAll()),
    );
    expect(JSON.stringify(await Promise.all(tables))).not.toMatch(new RegExp(`${password}|${token}`));
    await tokens.delete(id);
    await roles.delete("r");

    const trail = (await changes.list()).items.filter((change) => change.entity !== "schedule").reverse();
    expect(trail.map(({ action, entity, fields }) => `${action} ${entity}: ${fields.map((each) => each.new)}`)).toEqual(
      [
        "create role: view,run",
        "create user: ann,r",
        "edit user: viewer,changed",
        "create token: ci,view",
        "delete token: ,",
        "delete role: ",
      ],
    );
    expect((await as("view").changes.list()).items.filter((change) => change.entity !== "schedule")).toEqual([]);
    expect(await code(as("view").changes.list({ entity: "user" }))).toBe("forbidden");
  });

  test("names are unambiguous, and a spent set-up link stays spent", async () => {
    const { users, roles, tokens, engine } = await openScheduler(kind);
    const spent = await setupToken(engine.cluster);
    await users.create({ name: "Пётр", password, role: "viewer" });
    expect(await code(users.create({ name: "ПЁТР", password, role: "viewer" }))).toBe("name_taken");
    for (const name of ["Tickwell", "token:ci", "12", "a\nb"])
      expect(await code(users.create({ name, password, role: "viewer" }))).toBe("invalid");
    await expect(users.update("пётр", { role: "veiwer" })).rejects.toThrow('Did you mean "viewer"?');
    expect(await code(roles.create({ name: "admin", permissions: ["view"] }))).toBe("name_taken");
    for (const _ of [1, 2]) await tokens.create({ name: "ci", permissions: ["view"] });
    expect(await code(tokens.delete("ci"))).toBe("ambiguous");
    await users.delete("пётр");
    expect(await setupToken(engine.cluster)).not.toBe(spent);
  });
});
