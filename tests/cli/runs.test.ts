import { expect, test } from "vitest";
import { startServer, writeFiles } from "../support/server.ts";
import { cliAt, LATER, sharedServer } from "./support.ts";

const connect = sharedServer({ "scripts/params": '#!/bin/sh\necho "$TICKWELL_PARAMS"\n' });
const UNTIL_TOLD = "echo waiting; until [ -e go ]; do sleep 0.05; done; echo told";

test("run lays params over the schedule's", async () => {
  const { cli } = await connect();
  await cli.out("add", "p", ...LATER, "--script", "params", "-p", "a=1", "-p", "b=x");
  const { out, err } = await cli.exits(0, ["run", "p", "--wait", "--json", "--trial", "-p", "b=y"]);
  expect(JSON.parse(out)).toMatchObject({ status: "success", trial: true });
  expect(JSON.parse(err)).toEqual({ a: 1, b: "y" });
});

test("a run that waits for a script which no instance has says so", async () => {
  const { server, cli } = await connect();
  const { id, message } = await server.api("/runs", { script_id: "parms" });
  expect(message).toBe('No instance has the script "parms". Did you mean "params"?');
  expect(await cli.out("show", "--run", String(id))).toContain(message);
  expect((await cli.json("cancel", String(id))).message).toBe(null);
});

test("the log streams while the run goes on, and an overlapping request fails", async () => {
  const { cli } = await connect();
  await cli.out("add", "slow", ...LATER, "--", UNTIL_TOLD);
  expect(await cli.failure("logs", "slow")).toContain("has not run yet");
  const waiting = cli.start("run", "slow", "--wait");
  await expect.poll(() => waiting.seen.out).toBe("waiting\n");
  const following = cli.start("logs", "slow", "-f");
  await expect.poll(() => following.seen.out).toBe("waiting\n");
  expect(await cli.failure("run", "slow")).toContain("skipped");
  writeFiles(cli.folder, { go: "" });
  for (const { ended } of [waiting, following]) expect(await ended).toMatchObject({ code: 0, out: "waiting\ntold\n" });
  expect(await cli.json("logs", "slow")).toMatchObject({ status: "success", log: "waiting\ntold\n" });
  expect(await cli.out("events", "slow")).toMatch(/skipped.*\n.*started/);
});

test("a key's log is that of the run that is going, and not of the one before", async () => {
  const { cli } = await connect();
  await cli.out("add", "again", ...LATER, "--", "echo $PARAM_N; until [ $PARAM_N = 1 ]; do sleep 0.05; done");
  await cli.out("run", "again", "-p", "n=1", "--wait");
  const { id } = await cli.json("run", "again", "-p", "n=2");
  await expect.poll(() => cli.json("logs", "again")).toMatchObject({ id, status: "running", log: "2\n" });
  await cli.out("cancel", "again");
});

test("cancel stops the run, and whoever waits for it fails", async () => {
  const { cli } = await connect();
  await cli.out("add", "endless", ...LATER, "--", UNTIL_TOLD);
  const waiting = cli.start("run", "endless", "--wait");
  await expect.poll(() => waiting.seen.out).toBe("waiting\n");
  expect(await cli.out("cancel", "endless")).toMatch(/run \d+/);
  expect(await waiting.ended).toMatchObject({ code: 1, err: expect.stringContaining("cancelled") });
  expect(await cli.failure("cancel", "endless")).toContain("nothing running");
});

test("a failed run exits with 1, is found by filters, and can be retried", async () => {
  const { cli } = await connect();
  await cli.out("add", "flaky", ...LATER, "--", 'echo "try $TICKWELL_ATTEMPT"; [ "$TICKWELL_ATTEMPT" = 2 ] || exit 3');
  expect(await cli.failure("run", "flaky", "--wait")).toContain("Exited with code 3");
  expect(await cli.out("runs", "--status", "error,timeout", "--since", "1h ago")).toMatch(/flaky +error/);
  expect((await cli.json("runs", "flaky", "--until", "yesterday")).items).toEqual([]);
  const id = String((await cli.json("runs", "flaky")).items[0].id);
  expect(await cli.out("retry", id, "--wait")).toContain("try 2");
  expect(await cli.out("logs", id, "--attempt", "1")).toBe("try 1\n");
  expect(await cli.out("show", "--run", id)).toMatch(/1 +error.*2 +success/s);
});

test("a log keeps its colours on a terminal and loses other controls; a pipe gets it exactly", async () => {
  const { cli } = await connect();
  await cli.out("add", "loud", ...LATER, "--", "printf", "\\033[31mred\\033[2J");
  expect(await cli.out("run", "loud", "--wait")).toBe("\x1b[31mred\x1b[2J");
  expect((await cli.terminal(["logs", "loud"]).ended).out).toContain("\x1b[31mred\\u001b[2J");
});

test("backfill reads days in the schedule's zone, and a dry run starts nothing", async () => {
  const { cli, server } = await connect();
  await cli.out("add", "daily", "--inactive", "--daily", "09:00", "-z", "Asia/Tokyo", "--", "true");
  const range = ["daily", "--from", "2024-01-01", "--to", "2024-01-02"];
  expect(await cli.out("backfill", ...range, "--dry-run")).toBe("Mon 2024-01-01 09:00:00\nTue 2024-01-02 09:00:00\n");
  expect((await server.api("/runs?schedule_id=daily")).items).toEqual([]);
  const { runs } = await cli.json("backfill", ...range);
  expect(runs).toMatchObject([{ due_at: "2024-01-01T00:00:00.000Z" }, { due_at: "2024-01-02T00:00:00.000Z" }]);
});

test("a server that dies during a wait is a plain failure", async () => {
  const server = await startServer();
  const cli = cliAt(server.folder, server.env);
  await cli.out("add", "slow", ...LATER, "--", UNTIL_TOLD);
  const waiting = cli.start("run", "slow", "--wait");
  await expect.poll(() => waiting.seen.out).toBe("waiting\n");
  await server.kill("SIGKILL");
  expect(await waiting.ended).toMatchObject({
    code: 1,
    err: expect.stringMatching(/^error: No answer from [^\n]*\n.*\n$/),
  });
});
