import { CORE_SCHEMA, DUMP_SCHEMA, defineScalarTag, dump, floatCoreTag, intCoreTag, load } from "js-yaml";
import { z } from "zod";
import type { AlertRule } from "../../model/alerts/rule.ts";
import type { CalendarDefinition } from "../../model/calendars/calendar.ts";
import { fileSchema } from "../../model/files/file.ts";
import type { WrittenFreeze } from "../../model/freezes/freeze.ts";
import { isWide, readNumber } from "../../model/json.ts";
import { paced } from "../../model/paced.ts";
import { usualOverlap } from "../../model/schedules/defaults.ts";
import { scheduleInput } from "../../model/schedules/input.ts";
import { type ScheduleDefinition, withoutDefaults } from "../../model/schedules/schedule.ts";
import { INLINE, type ScriptDefinition } from "../../model/scripts/script.ts";
import { withStatedDialect } from "../../timing/index.ts";
import { slug, uniqueNames } from "../reading.ts";

export interface Exported {
  /** One with no key has its UUID as `renamed_from`: the key that is made up for it would read back as another schedule. */
  schedules: (ScheduleDefinition & { renamed_from?: string })[];
  scripts: Record<string, ScriptDefinition>;
  alerts: AlertRule[];
  calendars?: Record<string, CalendarDefinition>;
  freezes?: Record<string, WrittenFreeze>;
}

/** A bare wide number would read back as text, so it is written as `!!int` or `!!float`. */
const WIDE_TAG = defineScalarTag("tag:yaml.org,2002:", {
  matchByTagPrefix: true,
  resolve: readNumber,
  identify: isWide,
  represent: String,
  representTagName: (wide) => `tag:yaml.org,2002:${typeof wide === "bigint" ? "int" : "float"}`,
});

/** What `exportYaml` wrote, as data. */
export function readExport(yaml: string): unknown {
  const exact = [intCoreTag, floatCoreTag].map((tag) => ({
    ...tag,
    resolve: (source: string, tagged: boolean, name: string) =>
      tagged ? readNumber(source) : tag.resolve(source, tagged, name),
  }));
  return load(yaml, { schema: CORE_SCHEMA.withTags(exact) });
}

const toYaml = (value: object): string =>
  dump(value, {
    schema: DUMP_SCHEMA.withTags(WIDE_TAG),
    noRefs: true,
    skipInvalid: true,
    lineWidth: -1,
    quoteStyle: "double",
  });

/** A tickwell.yaml that reads back as the same definitions. It is written in batches, while a server keeps time. */
export async function exportYaml({
  schedules,
  scripts,
  alerts,
  calendars = {},
  freezes = {},
}: Exported): Promise<string> {
  const unique = uniqueNames("-");
  for await (const batch of paced(schedules, 5000)) for (const { key } of batch) if (key) unique(key);
  const entry = (definition: ScheduleDefinition): [string, object] => {
    const key = definition.key ?? unique(keyFrom(definition.name));
    return [key, written(definition, key)];
  };
  const heading = "schedules:\n";
  const pieces = [
    ...Object.entries({ scripts, calendars, freezes }).map(([name, section]) =>
      Object.keys(section).length > 0 ? toYaml({ [name]: section }) : "",
    ),
    schedules.length > 0 ? heading : "schedules: {}\n",
  ];
  for await (const batch of paced(schedules))
    pieces.push(toYaml({ schedules: Object.fromEntries(batch.map(entry)) }).slice(heading.length));
  if (alerts.length > 0) pieces.push(toYaml({ alerts }));
  return pieces
    .map(withoutEndMark)
    .join("")
    .replace(/\$\{\{\s*vars\./g, "$$$&");
}

/** Text that ends in blank lines makes the library close the document, and ours goes on. */
const withoutEndMark = (yaml: string): string => (yaml.endsWith("\n...\n") ? yaml.slice(0, -4) : yaml);

function keyFrom(name: string): string {
  const key = slug(name);
  return scheduleInput.shape.key.safeParse(key).success ? key : slug(`schedule ${key}`);
}

function written(definition: ScheduleDefinition, entryKey: string): object {
  const { key, name, kind, preset, timezone, script_id, missed_policy, ...rest } = withoutDefaults(definition);
  const usual = usualOverlap(definition);
  return {
    name: name === entryKey ? undefined : name,
    ...timing(definition),
    timezone,
    script_id: script_id === INLINE || definition.external ? undefined : script_id,
    missed_policy: missed_policy === (kind === "once" ? "last" : "skip") ? undefined : missed_policy,
    ...rest,
    overlap_policy: definition.overlap_policy === usual.overlap_policy ? undefined : definition.overlap_policy,
    queue_limit: definition.queue_limit === usual.queue_limit ? undefined : definition.queue_limit,
  };
}

function timing({ kind, after, preset }: ScheduleDefinition): object {
  if (kind === "after") return { after };
  if (kind === "cron") return withStatedDialect(preset);
  if (kind === "rrule" && !preset.anchor) return preset;
  const { every_minutes: minutes, every_seconds: seconds, anchor } = preset;
  if (kind === "interval" && anchor == null) {
    // `every` reads whole minutes as `every_minutes`, so other spellings keep the long form.
    if (typeof seconds === "number" && seconds % 60 !== 0) return { every: `${seconds}s` };
    if (typeof minutes === "number")
      return {
        every: minutes % 1440 === 0 ? `${minutes / 1440}d` : minutes % 60 === 0 ? `${minutes / 60}h` : `${minutes}m`,
      };
  }
  return { kind, preset: Object.keys(preset).length > 0 ? preset : undefined };
}

/** Where a number or a switch belongs, a variable may stand too. */
function takeVariables({ jsonSchema }: { jsonSchema: { type?: unknown } }): void {
  if (["boolean", "integer", "number"].includes(String(jsonSchema.type)))
    Object.assign(jsonSchema, { type: [jsonSchema.type, "string"], pattern: "^\\$\\{\\{\\s*vars\\." });
}

/** The JSON Schema of tickwell.yaml, for editors. */
export function fileJsonSchema(): object {
  const schema = z.toJSONSchema(fileSchema, { io: "input", target: "draft-7", override: takeVariables });
  return { title: "tickwell.yaml", ...schema, patternProperties: { "^x-": {} } };
}
