import { expect, test } from "vitest";
import { certificate } from "../support/http.ts";
import { freePort } from "../support/ports.ts";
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
