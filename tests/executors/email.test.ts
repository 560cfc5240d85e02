import { expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { certificate } from "../support/http.ts";
import { freePort } from "../support/ports.ts";
import { openScheduler } from "../support/scheduler.ts";
import { startSmtp } from "../support/smtp.ts";
import { failure, setEnv, setup } from "./harness.ts";

const email = (more = {}) => ({
  type: "email",
  connection: "mail",
  to: "ops@example.com",
  subject: "Hi",
  text: "",
  ...more,
});
const through = (mail: string) => setup({ connections: { mail } });
const refusal = (responseCode: number, message: string) => Object.assign(new Error(message), { responseCode });

test("a message is filled from params, which add no header", async () => {
  const { url, mails } = await startSmtp();
  const script = email({
    from: "jobs@example.com",
    to: "${{ params.to }}",
    subject: "${{ params.v }}",
    text: "${{ params.v }}",
  });
  const to = ["a@example.com", "b@example.com"];
  const outcome = await through(url).run(script, { params: { to, v: "Late\r\nBcc: c@example.com" } });
  expect(outcome).toMatchObject({ status: "success", result: { accepted: to }, targets: [] });
  expect(mails).toMatchObject([{ from: "jobs@example.com", to }]);
  expect(mails[0]?.raw).toContain("Subject: Late Bcc: c@example.com\r\n");
  expect(mails[0]?.raw).toContain("\r\n\r\nLate\r\nBcc: c@example.com");
});

test("it signs in over TLS with a secret password, which no error shows", async () => {
  const { key, cert } = certificate();
  const { port, mails } = await startSmtp({
    ...{ secure: true, key, cert },
    onAuth: ({ username, password }, _, done) =>
      password === "p@ss/word" ? done(null, { user: username }) : done(refusal(535, `${password} is wrong`)),
  });
  const { run } = through(
    `smtps://bot%40example.com:\${{ secrets.PW }}@127.0.0.1:${port}?tls.rejectUnauthorized=false`,
  );
  setEnv({ TICKWELL_SECRET_PW: "p@ss/word" });
  expect(await run(email())).toMatchObject({ status: "success" });
  expect(mails).toMatchObject([{ user: "bot@example.com", from: "bot@example.com" }]);
  setEnv({ TICKWELL_SECRET_PW: "hunter2" });
  expect(await run(email())).toMatchObject(failure("permanent", "*** is wrong"));
});

test("failures are classed", async () => {
  const { url } = await startSmtp({
    onRcptTo: ({ address }, _, done) => done(refusal(Number.parseInt(address, 10), "no")),
  });
  expect(await through(url).run(email({ to: "451@example.com" }))).toMatchObject(failure("transient", "451"));
  expect(await through(url).run(email({ to: "550@example.com" }))).toMatchObject(failure("permanent", "550"));
  expect(await through(`smtp://127.0.0.1:${await freePort()}`).run(email())).toMatchObject(
    failure("transient", "ECONNREFUSED"),
  );
  expect(await through("mail.db").run(email())).toMatchObject(failure("permanent", "smtp://"));
  expect(await through(url).run(email({ connection: "mial" }))).toMatchObject(failure("permanent", '"mial"'));
});

test.each([false, true])("a stop hangs up (TLS: %s)", async (secure) => {
  const events: string[] = [];
  const { key, cert } = certificate();
  const { port } = await startSmtp({
    secure,
    key,
    cert,
    onRcptTo: () => events.push("stalled"),
    onClose: () => events.push("closed"),
  });
  const { abort, done } = through(`smtp${secure ? "s" : ""}://127.0.0.1:${port}?tls.rejectUnauthorized=false`).start(
    email(),
  );
  await expect.poll(() => events).toEqual(["stalled"]);
  abort();
  expect(await done).toMatchObject({ failure_class: "lost" });
  await expect.poll(() => events).toEqual(["stalled", "closed"]);
});

test("a recipient that is refused for good fails the run, and so does one that is no address", async () => {
  const { url, mails } = await startSmtp({
    onRcptTo: ({ address }, _, done) => done(address.startsWith("gone") ? refusal(550, "no such user") : null),
  });
  expect(await through(url).run(email({ to: ["gone@example.com", "a@example.com"] }))).toMatchObject({
    ...failure("permanent", "gone@example.com: 550"),
    result: { accepted: ["a@example.com"], rejected: ["gone@example.com"] },
  });
  expect(await through(url).run(email({ to: "ops, a@example.com" }))).toMatchObject(failure("permanent", '"ops"'));
  expect(mails).toHaveLength(1);
});

test.each(ENGINES)("only a recipient that was put off is tried again, also in a step (%s)", async (engine) => {
  let refusals = 0;
  const { url, mails } = await startSmtp({
    onRcptTo: ({ address }, _, done) => done(address[0] === "b" && refusals-- > 0 ? refusal(451, "later") : null),
  });
  const s = await openScheduler(engine, { connections: { mail: url } });
  const retry = { retry_limit: 3, retry_delay_seconds: 1 };
  await s.scripts.create({ id: "mail", ...email({ to: ["Ann <a@Example.com>", "b@example.com"] }), ...retry });
  await s.scripts.create({ id: "flow", type: "steps", steps: [{ run: "mail" }], ...retry });
  await s.start();
  for (const script_id of ["mail", "flow"]) {
    refusals = 2;
    const { id } = await s.enqueue({ script_id });
    await s.clock.advance("1m");
    expect(await s.runs.get(id)).toMatchObject({ status: "success", attempt: 3 });
    expect(mails[1]?.raw).toMatch(/^To: Ann <a@example.com>, b@example.com/im);
    expect(mails.splice(0).map(({ to }) => to)).toEqual([["a@example.com"], ["b@example.com"]]);
  }
});

test("a password goes in the clear only to loopback, or when the address allows it", async () => {
  const passwords: unknown[] = [];
  const onAuth = ({ password }, _, done) => done(null, { user: passwords.push(password) });
  const { port } = await startSmtp({ onAuth });
  // This address reaches the same server, and doesn't count as loopback.
  const remote = `smtp://me:hunter2@0.0.0.0:${port}`;
  expect(await through(remote).run(email())).toMatchObject(failure("permanent", "?requireTLS=false"));
  expect(passwords).toEqual([]);
  const secured = await startSmtp({ ...certificate(), onAuth, disabledCommands: [], allowInsecureAuth: false });
  for (const url of [
    `${remote}?requireTLS=false`,
    `smtp://me:hunter2@127.0.0.1:${port}`,
    `smtp://me:hunter2@0.0.0.0:${secured.port}?tls.rejectUnauthorized=false`,
  ])
    expect(await through(url).run(email())).toMatchObject({ status: "success" });
  expect(passwords).toHaveLength(3);
});
