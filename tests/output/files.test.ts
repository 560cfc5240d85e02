import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { serve } from "../support/http-api.ts";
import { type Opened, openScheduler } from "../support/scheduler.ts";
import { startSmtp } from "../support/smtp.ts";

const inFolder = (command: string) => `cd "$TICKWELL_FILES"; ${command}`;

async function ran(s: Opened, script_id: string, command: string) {
  await s.scripts.create({ id: script_id, type: "shell", command: inFolder(command) });
  const { id } = await s.enqueue({ script_id });
  await s.clock.advance("2s");
  return {
    ...(await s.runs.get(id)),
    files: (await s.runs.files(id)).items.map(({ name, size }) => `${name} ${size}`),
  };
}

describe.each(ENGINES)("files on %s", (kind) => {
  test("plain files are stored whatever the outcome, within the limits, until room is needed", async () => {
    const s = await openScheduler(kind, { storage_limit: "2M" });
    await s.start();
    const others = "ln -s ../x link; mkdir folder; mkfifo pipe";
    const failed = await ran(s, "failed", `printf 'a\\0b' > 'отчёт 1.bin'; : > empty; ${others}; exit 1`);
    expect(failed).toMatchObject({ status: "error", files: ["empty 0", "отчёт 1.bin 3"] });
    expect(String(await buffer(await s.runs.file(failed.id, "отчёт 1.bin")))).toBe("a\0b");
    expect((await s.log(failed.id)).match(/is not a plain file/g)).toHaveLength(3);
    await expect(s.runs.file(failed.id, "link")).rejects.toMatchObject({ kind: "not_found" });

    const many = await ran(s, "many", "seq 1001 | xargs touch");
    expect(many).toMatchObject({ status: "error", files: [], error: expect.stringContaining("at most 1000 files") });
    const large = await ran(s, "large", "truncate -s 104857601 sparse");
    expect(large).toMatchObject({ status: "error", files: [], error: expect.stringContaining("104857601 bytes") });

    const older = await ran(s, "older", "head -c 1000000 /dev/urandom > noise");
    expect(await buffer(await s.runs.file(older.id, "noise"))).toHaveLength(1_000_000);
    expect((await ran(s, "newer", "head -c 1000000 /dev/urandom > noise")).files).toEqual(["noise 1000000"]);
    expect(await s.runs.files(older.id)).toMatchObject({ items: [], removed: true });
    expect((await s.runs.get(older.id)).message).toBe("Its files were removed to stay within storage_limit.");
    expect((await s.runs.files(failed.id)).items).toHaveLength(2);

    await s.clock.jump("100d");
    await s.enqueue({ script_id: "tickwell/cleanup" });
    await s.clock.settle();
    const { store } = s.cluster;
    for (const table of ["files", "storage"] as const)
      expect(await store.all(store.q.selectFrom(table).select("run_id"))).toEqual([]);
  });

  test("a file that holds a secret stays whole, and only those who may write scripts can download it", async () => {
    const s = await openScheduler(kind, { secrets_key: "k".repeat(32) });
    await s.secrets.set("K", { value: "пароль-hunter2" });
    // The secret lies across two blocks, which part in the middle of a letter.
    const command = inFolder(
      'echo ok > plain; { head -c 65531 /dev/zero; echo "$K"; head -c 99999 /dev/zero; } > dump',
    );
    await s.schedule([
      { key: "dump", kind: "manual", command, env: { K: "${{ secrets.K }}" } },
      { key: "copy", after: ["dump"], command: inFolder('cp "$TICKWELL_UPSTREAM_FILES"/dump/* .') },
    ]);
    await s.start();
    await s.schedules.run("dump");
    await s.clock.advance("5s");
    const api = await serve(s);
    const viewer = api.bearing((await s.tokens.create({ name: "viewer", permissions: ["view"] })).token);
    const runs = await s.history();
    expect(runs).toHaveLength(2);
    for (const { id } of runs) {
      const { items } = await viewer.ok(`GET /runs/${id}/files`);
      expect(items.map(({ name, withheld }) => `${name} ${withheld}`)).toEqual(["dump true", "plain undefined"]);
      expect(await viewer.outcome(`GET /runs/${id}/files/dump`)).toBe("403 forbidden");
      expect(await viewer.ok(`GET /runs/${id}/files/plain`)).toBe("ok\n");
      expect(await api.ok(`GET /runs/${id}/files/dump`)).toContain("пароль-hunter2");
    }
  });
});

test("a follower fails if its upstream's files have been removed", async () => {
  const s = await openScheduler("sqlite", { storage_limit: "2M" });
  const command = inFolder("head -c 1000000 /dev/urandom > noise");
  await s.schedule([
    { key: "dump", kind: "manual", command },
    { key: "load", after: ["dump"], command: "true" },
  ]);
  await s.start();
  await s.schedules.run("dump");
  await s.clock.advance("2s");
  await s.clock.jump("2d");
  await ran(s, "newer", "head -c 1000000 /dev/urandom > noise");
  const { id } = await s.schedules.run("load");
  await s.clock.settle();
  expect((await s.runs.get(id)).error).toContain('of "dump", were removed to stay within storage_limit');
});

test("an e-mail attaches an earlier step's file, also when a retry skips that step", async () => {
  let refusals = 1;
  const onRcptTo = (_address, _session, done) =>
    done(refusals-- > 0 ? Object.assign(new Error("Later"), { responseCode: 451 }) : null);
  const { url, mails } = await startSmtp({ onRcptTo });
  const s = await openScheduler("sqlite", { connections: { mail: url } });
  const email = { type: "email", connection: "mail", to: "ops@example.com", subject: "Report", text: "Here." } as const;
  await s.scripts.create({ id: "make", type: "shell", command: inFolder("echo $TICKWELL_ATTEMPT > a.csv; : > b.txt") });
  await s.scripts.create({ id: "send", ...email, attach: "*.csv" });
  await s.scripts.create({ id: "both", type: "steps", steps: [{ run: "make" }, { run: "send" }], retry_limit: 1 });
  await s.start();
  const [both, alone] = await s.enqueue([{ script_id: "both" }, { script_id: "send" }]);
  await s.clock.advance("10m");
  expect(await s.runs.get(both.id)).toMatchObject({ status: "success", attempt: 2 });
  expect((await s.runs.files(both.id)).items).toMatchObject([{ name: "a.csv", attempt: 2 }, { name: "b.txt" }]);
  expect(mails.map(({ raw }) => raw.match(/filename=.*\s+\S+/g))).toEqual([[`filename=a.csv\r\n\r\n${btoa("1\n")}`]]);
  expect((await s.runs.get(alone.id)).error).toContain('matches "*.csv", so nothing was sent');
});
