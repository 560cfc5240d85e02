// This folder reads and writes tickwell.yaml.

import { join, resolve } from "node:path";
import type { z } from "zod";
import { text } from "../../language/text.ts";
import { teamName } from "../../model/access/teams.ts";
import { alertRule } from "../../model/alerts/rule.ts";
import { settingsInput } from "../../model/cluster/settings.ts";
import { invalidField, within } from "../../model/errors.ts";
import { shortText } from "../../model/fields.ts";
import { fileSchema, includeOptions, renamedFrom } from "../../model/files/file.ts";
import { checkRetry } from "../../model/runs/retry.ts";
import { parseScript } from "../../model/scripts/check.ts";
import { hasTemplate } from "../../model/scripts/expressions.ts";
import { hasCommand, isReservedId } from "../../model/scripts/script.ts";
import { anchoredVolume } from "../../model/scripts/volume.ts";
import { validate } from "../../model/validate.ts";
import { about, type Draft, type ReaderContext, type Reading, suggesting, under } from "../reading.ts";
import type { YamlNode } from "./node.ts";
import { isEmpty, lineOf, parseTree } from "./tree.ts";
import { plainValue } from "./value.ts";
import { withVariables } from "./variables.ts";

const SECTIONS = fileSchema.keyof().options;
const EXPECTED_MAP = text(
  "Expected names with their values (name: value).",
  "Ожидаются имена со значениями (имя: значение).",
);
const connectionAddress = fileSchema.shape.connections.unwrap().valueType;

const place = (node: YamlNode, path: string): Pick<Draft, "at" | "label"> => ({
  at: (field) => lineOf(node, field),
  label: under(path),
});

/** tickwell.yaml, and the same in JSON. Each entry is checked alone, so that one mistake hides no other. */
export function readYaml(content: string, reading: Reading, context: ReaderContext): void {
  const { folder } = context;
  const root = parseTree(content, reading);
  if (!root) return;
  const sections = withVariables(root.fields ?? reading.abandon(root.line, EXPECTED_MAP), content, reading, context);
  for (const [name, { line }] of sections)
    if (!name.startsWith("x-") && !SECTIONS.some((each) => each === name))
      reading.error(line, about(name, suggesting(text("Unknown section.", "Неизвестный раздел."), name, SECTIONS)));

  const section = (name: string): YamlNode | undefined => {
    const node = sections.get(name);
    return node && !isEmpty(node) ? node : undefined;
  };
  const entries = (name: string): Map<string, YamlNode> => {
    const node = section(name);
    if (node && !node.fields) reading.error(node.line, about(name, EXPECTED_MAP));
    return node?.fields ?? new Map();
  };
  // One item may stand for a list of one.
  const items = (name: string): YamlNode[] => {
    const node = section(name);
    return node ? (node.items ?? [node]) : [];
  };
  const checked = <S extends z.ZodType>(schema: S, node: YamlNode, path: string): z.output<S> | undefined =>
    reading.check(() => validate(schema, node.scalar ?? plainValue(node)), place(node, path));

  const name = section("name");
  const owner = name && checked(shortText, name, "name");
  if (owner) {
    reading.settings.name = owner;
    reading.settingLines.set("name", name.line);
  }

  const team = section("team");
  if (team) reading.team = checked(teamName, team, "team");

  for (const [name, node] of entries("settings")) {
    const alone = { ...node, scalar: undefined, items: undefined, fields: new Map([[name, node]]) };
    Object.assign(
      reading.settings,
      reading.check(() => parseSettings(plainValue(alone), folder), place(alone, "settings")),
    );
    reading.settingLines.set(name, node.line);
  }

  for (const [index, node] of items("include").entries()) {
    const input = node.fields ? plainValue(node) : { path: plainValue(node, "text") };
    const include = reading.check(() => validate(includeOptions, input), place(node, `include.${index}`));
    if (include) reading.includes.push({ ...include, line: node.line });
  }

  for (const [key, node] of entries("connections")) {
    const where = place(node, `connections.${key}`);
    const name = reading.check(() => validate(shortText, key), where);
    const address = reading.check(() => validate(connectionAddress, plainValue(node, "text")), where);
    if (name && address) reading.connections.push({ name, address: anchored(address, folder), line: node.line });
  }

  for (const [key, node] of entries("scripts")) {
    const where = place(node, `scripts.${key}`);
    const id = reading.check(() => scriptId(key), where);
    // `confined` is checked together with the team, so a script gets the file's before the other entries do.
    const usual = node.fields && reading.team && { team: reading.team };
    const definition = reading.check(
      () => parseScript(usual ? Object.assign(usual, plainValue(node)) : plainValue(node)),
      where,
    );
    if (definition?.type === "shell") settle(definition, folder);
    if (definition?.type === "module") settleEnvFiles(definition, folder);
    if (definition?.type === "http" && definition.tls) settleCertificates(definition.tls, folder);
    if (id && definition) reading.scripts.push({ id, definition, line: node.line });
  }

  for (const name of ["calendars", "freezes"] as const)
    for (const [id, node] of entries(name)) {
      if (node.fields)
        reading[name].push({ id, input: plainValue(node) as Draft["input"], ...place(node, `${name}.${id}`) });
      else reading.error(node.line, about(`${name}.${id}`, EXPECTED_MAP));
    }

  for (const [key, node] of entries("schedules")) {
    if (!node.fields) {
      reading.error(node.line, about(`schedules.${key}`, EXPECTED_MAP));
      continue;
    }
    const { renamed_from, ...input }: Draft["input"] = Object.assign({ key }, plainValue(node));
    const where = place(node, `schedules.${key}`);
    const old = node.fields.get("renamed_from");
    const renamed =
      old && reading.check(() => validate(renamedFrom, { renamed_from: old.scalar ?? renamed_from }), where);
    if (input.key !== key)
      reading.error(
        lineOf(node, "key"),
        about(
          `schedules.${key}.key`,
          text("The name above is the key; remove this.", "Ключом служит имя выше: уберите это поле."),
        ),
      );
    if (hasCommand(input)) settle(input, folder);
    // A check with no folder of its own takes the job's.
    const check = Object(input.wait_for);
    const needsFolder = !input.image && (check.cwd !== undefined || input.command === undefined);
    if (check.command !== undefined && needsFolder) settle(check, folder);
    reading.drafts.push({ input, ...renamed, ...where });
  }

  for (const [index, node] of items("alerts").entries()) {
    const rule = checked(alertRule, node, `alerts.${index}`);
    if (rule) reading.alerts.push({ file: reading.file, line: node.line, rule });
  }
}

function parseSettings(input: unknown, folder?: string): z.output<typeof settingsInput> {
  const settings = validate(settingsInput, input);
  within("retry", () => checkRetry(settings.retry ?? {}));
  if (settings.database) settings.database = anchored(settings.database, folder);
  for (const name of ["data_dir", "secrets_dir"] as const)
    if (folder && settings[name]) settings[name] = resolve(folder, settings[name]);
  return settings;
}

function scriptId(key: string): string {
  const id = validate(shortText, key);
  if (!isReservedId(id)) return id;
  throw invalidField("", text("This id is reserved.", "Этот идентификатор зарезервирован."));
}

/** A command runs in its file's folder, unless it asks for cron's ways, which include starting in HOME. */
function settle(
  command: { cwd?: unknown; clean_env?: unknown; env_file?: unknown; image?: unknown; volumes?: unknown },
  folder?: string,
): void {
  settleEnvFiles(command, folder);
  if (folder && Array.isArray(command.volumes))
    command.volumes = command.volumes.map((each) => (typeof each === "string" ? anchoredVolume(each, folder) : each));
  // A container's folder is inside it.
  if (command.image !== undefined) return;
  const { cwd = command.clean_env ? undefined : "." } = command;
  if (!folder || !cwd || typeof cwd !== "string") return;
  const path = resolve(folder, cwd);
  // An agent may replace the default with its own folder. The slash tells it that the user has named this one.
  command.cwd = command.cwd !== undefined && path === resolve(folder) ? join(path, "/") : path;
}

function settleEnvFiles(fields: { env_file?: unknown }, folder?: string): void {
  const { env_file } = fields;
  if (!folder || !env_file) return;
  const settled = (path: unknown): unknown =>
    typeof path === "string" ? path.replace(/^(-?)(.+)/, (_, mark, rest) => mark + resolve(folder, rest)) : path;
  fields.env_file = Array.isArray(env_file) ? env_file.map(settled) : settled(env_file);
}

/** Each is a path, unless it is the PEM text itself or a template that gives it. */
function settleCertificates(tls: Record<string, string>, folder?: string): void {
  for (const [name, value] of Object.entries(tls))
    if (folder && !value.includes("-----") && !hasTemplate(value)) tls[name] = resolve(folder, value);
}

/** Makes a SQLite path absolute. URLs, templates and `:memory:` stay as they are. */
function anchored(address: string, folder?: string): string {
  const scheme = /^(sqlite|file):(\/\/)?/i.exec(address)?.[0] ?? "";
  const path = address.slice(scheme.length);
  if (!folder || /^(\$\{\{|:memory:|[a-z][a-z\d+.-]*:)/i.test(path)) return address;
  return scheme + resolve(folder, path);
}
