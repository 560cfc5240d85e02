import { type Command, Option } from "commander";
import type { SettingsInput } from "../../model/cluster/settings.ts";
import { define } from "../define.ts";
import { report } from "../failure.ts";
import { type FileFlags, NAME_FLAG, readOptions, withFileFlags } from "../file-flags.ts";
import { onLostOutput } from "../terminal.ts";

type Setting = keyof SettingsInput;
type Flags = FileFlags & { name?: string } & Record<string, string | boolean | undefined>;

export async function serveCommand(program: Command): Promise<void> {
  const command = define(program, "serve [files...]", "Run the scheduler, with its API and console", [
    "serve",
    "serve tickwell.yaml /etc/cron.d --port 8080",
    "serve --database postgres://tickwell@db/jobs --no-http",
  ]);
  withFileFlags(command).option(...NAME_FLAG);
  // The schema of the settings is slow to load, and no other command needs it.
  const settings = process.argv.includes("serve") ? await addSettingFlags(command) : [];

  command.action(async (files: string[], options: Flags) => {
    const { settingFromText } = await import("../../server/settings.ts");
    const { serve } = await import("../../server/serve.ts");
    const given = settings.filter(({ flag }) => options[flag] !== undefined);
    const flags: SettingsInput = Object.fromEntries(
      given.map(({ name, flag }) => [name, settingFromText(name, String(options[flag]))]),
    );
    // Losing its log is no reason for a scheduler to stop.
    onLostOutput(() => {});
    const served = serve({ files, flags, read: { ...readOptions(options), name: options.name } });
    // Nothing that is left open may keep a stopped server alive.
    process.exit(await served.then(() => 0, report));
  });
}

async function addSettingFlags(command: Command): Promise<{ name: Setting; flag: string }[]> {
  const { settingsInput, defaultSettings } = await import("../../model/cluster/settings.ts");
  const defaults = defaultSettings();
  command.optionsGroup("Settings (each is also a TICKWELL_<NAME> variable, and a key under settings:):");
  return settingsInput.keyof().options.map((name) => {
    const schema = settingsInput.shape[name].unwrap();
    const [long, usual, about = ""] = [name.replaceAll("_", "-"), defaults[name], schema.description];
    const shown = /^(string|number)$/.test(typeof usual) && !about.includes("default") ? ` (default: ${usual})` : "";
    const value = typeof usual === "boolean" ? "[value]" : typeof usual === "number" ? "<n>" : "<value>";
    const isSwitch = schema.type === "boolean";
    const isOn = isSwitch && usual === true;
    const option = new Option(isSwitch ? `--${long}` : `--${long} ${value}`, about + shown).hideHelp(isOn);
    command.addOption(option);
    if (isOn) command.option(`--no-${long}`, `don't ${about}`);
    return { name, flag: option.attributeName() };
  });
}
