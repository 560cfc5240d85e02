import { expect, test } from "vitest";
import { writeFiles } from "../support/server.ts";
import { sharedServer } from "./support.ts";

const connect = sharedServer();
const XML = '<calendar year="2090"><days><day d="01.02" t="1"/><day d="01.07" t="3"/></days></calendar>';

test("a calendar is stored from a file, edited, and used by the preview", async () => {
  const { cli } = await connect();
  writeFiles(cli.folder, { "ru.xml": XML });
  await cli.json("calendar add", "ru", "--file", "ru.xml", "--off", "01-03", "--off", "01-04");
  expect(await cli.json("calendar edit", "ru", "--remove", "01-04")).toMatchObject({
    days_off: ["01-03"],
    files: [{ name: "ru.xml" }],
  });
  const { preview } = await cli.json(
    "preview",
    "--working-days",
    "1,4 09:00",
    "--calendar",
    "ru",
    "--from",
    "2090-01-01",
    "-n",
    "2",
  );
  expect(preview).toEqual(["2090-01-04T09:00:00.000Z", "2090-01-07T09:00:00.000Z"]);
});

test("a date alone ends a freeze after that day, and a run in one needs --force", async () => {
  const { cli } = await connect();
  await cli.json("add", "job", "--rrule", "FREQ=YEARLY", "--anchor", "2090-03-01 09:00", "--", "true");
  expect(await cli.json("freeze add", "long", "--to", "2090-01-04")).toMatchObject({
    to: "2090-01-05T00:00:00.000Z",
    state: "active",
  });
  expect(await cli.failure("run", "job")).toContain('freeze "long"');
  expect(await cli.json("run", "job", "--force", "--wait")).toMatchObject({ status: "success" });
});
