import { describe, expect, test } from "vitest";
import { text } from "../../src/language/text.ts";
import { heirsOf, listenersOf } from "../../src/model/alerts/spells.ts";
import { ENGINES } from "../support/databases.ts";
import { many, openAlerting } from "./support.ts";

const JOB = { key: "backup", script_id: "job", every: "5m" };

describe.each(ENGINES)("delivering alerts on %s", (kind) => {
  test("a spell's messages arrive in order, and hold up no other subject's", async () => {
    const s = await openAlerting(kind, { on: ["stuck"] });
    const arrived = [];
    let down = true;
    s.script("hook", ({ params: { subject } }) => {
      if (down && subject === "Failed: backup") throw new Error("502");
      arrived.push(subject);
    });
    await s.alerts.create({ on: ["failed", "recovered"], run: "hook" });
    await s.schedule([JOB, { ...JOB, key: "other", every: "10m", params: { fails: true } }]);
    await s.start();
    s.job.fails = true;
    await s.clock.advance("5m");
    s.job.fails = false;
    await s.clock.advance("6m");
    expect(arrived).toEqual(["Failed: other"]);
    expect(await s.history({ script_id: "hook", status: "queued" })).toMatchObject([{ waiting_for: "turn" }]);
    down = false;
    await s.clock.advance("5m");
    expect(arrived).toEqual(["Failed: other", "Failed: backup", "Recovered: backup"]);
  });

  test("a rule that is edited during a spell tells of it once, and of its end", async () => {
    const s = await openAlerting(kind);
    await s.schedule(JOB);
    await s.start();
    s.job.fails = true;
    for (const edit of [{ after_failures: 2 }, { params: { to: "ops" } }, { after_failures: 9 }]) {
      await s.clock.advance("5m");
      await s.alerts.update(1, edit);
    }
    s.job.fails = false;
    await s.clock.advance("5m");
    expect(s.subjects()).toEqual(["Failed: backup", "Recovered: backup"]);
  });

  test("a summary names and links a first failure ahead of the noise, even if its rule has been edited", async () => {
    const s = await openAlerting(kind);
    let runs = 0;
    s.script("flap", () => (++runs % 2 ? Promise.reject(new Error("Odd")) : null));
    await s.schedule([
      { key: "flap", script_id: "flap", every: "30s" },
      { key: "backup", script_id: "job", cron: "7 11 * * *", params: { fails: true } },
    ]);
    await s.start();
    await s.clock.advance("8m");
    await s.alerts.update(1, { after_failures: 2 });
    await s.clock.advance("4m");
    const [{ id }] = await s.history({ script_id: "job" });
    const link = `https://example.com/cron/runs/${id}`;
    const summary = s.told.find((alert) => alert.items.some((item) => item.name === "backup"));
    expect(summary.items[0]).toMatchObject({ kind: "failed", name: "backup", link, run_id: id, count: 1 });
    expect(summary.text.split("\n").slice(1, 3)).toEqual([
      `Failed: backup ${link}`,
      expect.stringMatching(/flap \(\d+ alerts\)/),
    ]);
  });

  test("with summarise: false every alert comes by itself", async () => {
    const s = await openAlerting(kind, { summarise: false });
    await s.schedule(many(25, { params: { fails: true } }));
    await s.start();
    await s.clock.advance("61m");
    expect(s.told.map((alert) => alert.summary)).toEqual(Array(25).fill(false));
  });

  test("an invalid served file raises one alert, and its mending another", async () => {
    const s = await openAlerting(kind, { tags: ["billing"] });
    await s.start();
    for (const errors of [[{ file: "a.yaml", line: 3, text: text("No such field.", "") }], []]) {
      s.cluster.catalog.files = [{ owner: "o", hash: "h", errors }];
      s.engine.reconfigured();
      for (let looks = 0; looks < 3; looks++) await s.clock.advance("10s");
    }
    expect(s.subjects()).toEqual(["Invalid file: a.yaml", "Valid again: a.yaml"]);
    expect(s.told[0].text).toContain("a.yaml:3: No such field.");
  });

  test("only an admin sees a rule's params, or anything that may quote them", async () => {
    const s = await openAlerting(kind, { on: ["stuck"] });
    s.script("leaky", {
      retry_policy: "never",
      run({ params, log }) {
        log(params.key);
        if (params.fails) throw new Error(`Refused ${params.key}`);
        return params;
      },
    });
    for (const fails of [true, false])
      await s.alerts.create({ on: ["failed"], run: "leaky", params: { key: "hunter2", fails } });
    await s.enqueue({ script_id: "job", params: { fails: true } });
    await s.start();
    await s.clock.advance("1m");
    const seenBy = async (api) => {
      const { items } = await api.runs.list();
      const seen = [items, await api.overview(), await api.changes.list()];
      for (const { id } of items) {
        seen.push(await api.runs.get(id));
        for await (const piece of await api.runs.log(id)) seen.push(piece);
      }
      return JSON.stringify(seen);
    };
    expect(await seenBy(s)).toContain("hunter2");
    const seen = await seenBy(s.as("view", "run", "scripts"));
    expect(seen).not.toContain("hunter2");
    expect(seen).toContain("Failed: job");
  });
});

test("a rule that a file replaces is succeeded by a newer one with its script, and not by an older", () => {
  const rule = (id, to, run = "mail") => ({ id, rule: { on: ["failed"], run, params: { to } } });
  const [, { audience, origin }] = listenersOf([rule(1, "boss"), rule(2, "ops")]);
  const now = listenersOf([rule(1, "boss"), rule(3, "ops, dev"), rule(4, "ops", "chat")]);
  expect(heirsOf(now, audience, origin).map((heir) => heir.origin.rule_id)).toEqual([3]);
});
