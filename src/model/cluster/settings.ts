import { hostname } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { parseSize } from "../../language/size.ts";
import { text } from "../../language/text.ts";
import { canonicalZone, hostZone, unknownZone } from "../../timing/index.ts";
import { oidcSettings } from "../access/company.ts";
import { invalidField, within } from "../errors.ts";
import { label, seconds, shortText } from "../fields.ts";
import { checkRetry, retryFields } from "../runs/retry.ts";
import { saying, validate } from "../validate.ts";
import { DEFAULT_SCHEMA } from "./database.ts";

/** In `public`, our tables would meet those of other programs that have the same names. */
const schemaName = z
  .string()
  .refine(
    (name) => /^(?!pg_|public$|information_schema$)[a-z_][a-z0-9_]{0,49}$/.test(name),
    saying(
      text(
        "Expected a schema of Tickwell's own, not public: up to 50 small Latin letters, digits and _, such as tickwell_shop.",
        "Ожидается отдельная схема для Tickwell, не public: до 50 строчных латинских букв, цифр и _, например tickwell_shop.",
      ),
    ),
  );

const webAddress = z
  .string()
  .refine(
    (value) => URL.canParse(value) && /^https?:\/\//i.test(value),
    saying(
      text("Expected an address that begins with http:// or https://.", "Ожидается адрес на http:// или https://."),
    ),
  );

const hostName = z
  .string()
  .toLowerCase()
  .refine(
    (host) => !/[/?#@*\s]/.test(host) && URL.canParse(`http://${host}`),
    saying(text("Expected a host, such as hooks.slack.com.", "Ожидается имя хоста, например hooks.slack.com.")),
  );

const byteSize: z.ZodType<number, number | string> = z
  .union([z.number(), z.string()])
  .transform((given) => (typeof given === "number" ? given : (parseSize(given) ?? -1)))
  .refine(
    (bytes) => Number.isSafeInteger(bytes) && bytes >= 0,
    saying(text('Expected a size, such as "500M" or "2G".', "Ожидается размер, например «500M» или «2G».")),
  )
  .pipe(z.number());

const zone = z.string().superRefine((name, context) => {
  if (canonicalZone(name) === null) context.addIssue({ code: "custom", ...saying(unknownZone(name).text) });
});

/** Each is a key under `settings:`, a `TICKWELL_<NAME>` variable and a `--flag`. The descriptions are the flags' help. */
export const settingsInput = z
  .strictObject({
    database: z.string().min(1).describe("a PostgreSQL URL or a SQLite path (default: SQLite in the data folder)"),
    schema: schemaName.describe("the PostgreSQL schema, which keeps installations in one database apart"),
    serve_moved: z.boolean().describe("go back to a SQLite database that db copy has moved"),
    data_dir: z.string().min(1).describe("the data folder"),
    host: z.string().min(1).describe("the address to listen on"),
    port: z.int().min(0).max(65_535).describe("the port to listen on"),
    public_url: webAddress.describe("the address at which others reach this server"),
    trust_proxy: z
      .union([z.boolean(), z.string()])
      .describe("trust X-Forwarded-* headers: true, or the proxy's addresses"),
    oidc: oidcSettings.describe("company sign-in through OpenID Connect, as JSON"),
    password_sign_in: z.boolean().describe("let people sign in with passwords"),
    http: z.boolean().describe("serve the API and console"),
    scheduling: z.boolean().describe("start runs"),
    instance_id: shortText.describe("this instance's name, for pins and display (default: the host name)"),
    labels: z.array(label).max(100).describe("this instance's labels"),
    dedicated: z.boolean().describe("take only work that asks for this instance, by a pin or by labels"),
    concurrency: z.int().min(1).max(100_000).describe("ticks at once, and as many jobs"),
    lease_seconds: seconds(5).describe("how long a silent instance keeps its runs"),
    keep_jobs: z.boolean().describe("let running jobs outlive a restart"),
    shutdown_seconds: seconds(0).describe("how long running work may finish at shutdown"),
    timezone: zone.describe("the zone of schedules that name none (default: the host's)"),
    retry: retryFields.describe("the retry policy that schedules and scripts inherit"),
    max_jitter_seconds: seconds(0).describe("the largest jitter_seconds allowed (default: any)"),
    kill_grace_seconds: seconds(0).describe("the time between SIGTERM and SIGKILL"),
    alert_hosts: z.array(hostName).max(100).describe("the hosts that a team's alerts may call from the servers"),
    storage_limit: byteSize.describe("the room for large logs and files, such as 500M (default: 2G)"),
    secrets_dir: z.string().min(1).describe("a folder with one file for each secret"),
    otlp_endpoint: webAddress.describe("where to send traces, over OTLP/HTTP"),
    log_level: z.enum(["debug", "info", "warn", "error", "silent"]).describe("how much to log"),
  })
  .partial();
export type SettingsInput = z.output<typeof settingsInput>;

type Unset = "database" | "public_url" | "oidc" | "max_jitter_seconds" | "secrets_dir" | "otlp_endpoint";
export type Settings = Required<Omit<SettingsInput, Unset>> &
  Pick<SettingsInput, Unset> & {
    /** False when `timezone` is only the host's. */
    timezone_is_set?: boolean;
  };

/** The settings that change without a restart. */
export const LIVE_SETTINGS = [
  "scheduling",
  "concurrency",
  "lease_seconds",
  "retry",
  "log_level",
  "storage_limit",
  "oidc",
  "password_sign_in",
] as const;

export const defaultSettings = (): Settings => ({
  schema: DEFAULT_SCHEMA,
  serve_moved: false,
  data_dir: ".tickwell",
  host: "127.0.0.1",
  port: 7070,
  trust_proxy: false,
  password_sign_in: true,
  http: true,
  scheduling: true,
  instance_id: hostname(),
  labels: [],
  dedicated: false,
  concurrency: 50,
  lease_seconds: 300,
  // It is off by default in a container, where no job can outlive the first process or the pod.
  keep_jobs: process.pid !== 1 && !process.env.KUBERNETES_SERVICE_HOST,
  shutdown_seconds: 15,
  timezone: hostZone(),
  retry: {},
  kill_grace_seconds: 10,
  alert_hosts: ["hooks.slack.com", "slack.com", "api.telegram.org", "events.pagerduty.com", "events.eu.pagerduty.com"],
  storage_limit: 2 * 2 ** 30,
  log_level: "info",
});

export const defaultDatabase = (data_dir: string): string => join(data_dir, "tickwell.db");

/** Checks the layers and lays them over the defaults; later ones win. */
export function resolveSettings(...layers: unknown[]): Settings {
  const given = layers.flatMap((layer) => Object.entries(validate(settingsInput, layer)));
  const settings: Settings = {
    ...defaultSettings(),
    ...Object.fromEntries(given.filter(([, value]) => value !== undefined)),
    timezone_is_set: given.some(([name, value]) => name === "timezone" && value !== undefined),
  };
  within("retry", () => checkRetry(settings.retry));
  if (settings.oidc && !settings.public_url)
    throw invalidField(
      "public_url",
      text(
        "Is required with oidc: the provider sends people back to it.",
        "Обязателен вместе с oidc: туда провайдер возвращает людей.",
      ),
    );
  return settings;
}
