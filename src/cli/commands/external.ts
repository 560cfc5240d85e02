import type { Command } from "commander";
import { call, pathOf } from "../client.ts";
import { define, JSON_FLAG, type Json } from "../define.ts";
import { say } from "../language.ts";
import { answer, print, remark } from "../terminal/terminal.ts";

export function externalCommands(program: Command): void {
  define(program, "renew-ping <schedule>", "Give an external job a new ping address", ["renew-ping nas-backup"])
    .option(...JSON_FLAG)
    .action(async (name: string, flags: Json) => {
      const renewed = await call<{ ping_url: string }>("POST", `${pathOf("schedules", name)}/renew-ping`, {});
      answer(flags, renewed, ({ ping_url }) => {
        print(ping_url);
        remark(say("The old address no longer works.", "Старый адрес больше не работает."));
      });
    });
}
