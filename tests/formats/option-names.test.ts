import { join } from "node:path";
import { expect, test } from "vitest";
import { readFiles } from "../../src/formats/index.ts";
import { folderWith, like, listed, OPTIONS, read, SAMPLES, sample } from "./support.ts";

test.each(SAMPLES)("nothing said of %s names a flag when it was sent as text", async (name) => {
  for (const format of [undefined, ...SAMPLES.map(([, each]) => each)]) {
    const { errors, warnings } = await read(name, sample(name), { format });
    for (const { text } of [...errors, ...warnings]) expect(`${text.en} ${text.ru}`).not.toMatch(/[ (]--[a-z]/);
  }
});

test("advice names the form's field, the flag or the include entry, whichever would work", async () => {
  const content = sample("bgerp.properties");
  expect(listed((await read("a.properties", content)).warnings).slice(0, 2)).toEqual(
    like(/use the field "One script for all tasks"/, /the field "Time zone" changes that/),
  );
  const folder = folderWith({ "a.properties": content, "a.conf": content, "a.yaml": "include: [a.conf]" });
  const onDisk = (name: string) => readFiles([join(folder, name)], OPTIONS);
  expect(listed((await onDisk("a.properties")).warnings).slice(0, 2)).toEqual(like(/--fallback-script/, /--timezone/));
  expect(listed((await onDisk("a.conf")).errors)).toEqual(like(/try --format bgerp\.$/));
  expect(listed((await onDisk("a.yaml")).errors)).toEqual(like(/try "format: bgerp" in its include entry\.$/));
});
