import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ERROR_PHRASES } from "../../src/model/runs/error-phrases.ts";
import { errorIn } from "../../src/model/runs/error-words.ts";

test.each([
  ["Exited with code 1\nExited with code 2", "Процесс завершился с кодом 1\nExited with code 2"],
  [
    "Step 2 (sync): Step 1 (ping): Can't connect to crm:80: ECONNREFUSED",
    "Шаг 2 (sync): Шаг 1 (ping): Не удаётся подключиться к crm:80: ECONNREFUSED",
  ],
  ["Error: Exited with code 1", "Error: Exited with code 1"],
  ["$& {}", "$& {}"],
])("%j in Russian", (error, russian) => expect([errorIn("en", error), errorIn("ru", error)]).toEqual([error, russian]));

test("each phrase is translated, and is still what the code says", () => {
  const code = readdirSync("src", { recursive: true })
    .filter((path) => path.endsWith(".ts") && !path.endsWith("error-phrases.ts"))
    .map((path) => readFileSync(`src/${path}`, "utf8").replaceAll("\\'", "'"))
    .join();
  for (const [en, ru] of ERROR_PHRASES) {
    expect(errorIn("ru", en.replaceAll("{}", "x"))).toBe(ru.replaceAll("{}", "x"));
    for (const piece of en.split(/\{\}|(?<=\.) /)) expect(code.includes(piece.trim()), piece).toBe(true);
  }
});
