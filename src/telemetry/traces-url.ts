import type { Settings } from "../model/cluster/settings.ts";

const PATH = "/v1/traces";
const STANDARD_COLLECTOR = "http://localhost:4318";

/** Where traces go, or null if nobody asks for them. The setting outranks OpenTelemetry's variables. */
export function tracesUrl({ otlp_endpoint }: Pick<Settings, "otlp_endpoint">, env: NodeJS.ProcessEnv): string | null {
  const read = (name: string): string | undefined => env[`OTEL_${name}`]?.trim() || undefined;
  const under = (base: string): string => base.replace(/(\/v1\/traces)?\/*(?=\?|$)/, PATH);
  if (otlp_endpoint) return under(otlp_endpoint);

  const exporters = read("TRACES_EXPORTER")
    ?.toLowerCase()
    .split(/\s*,\s*/);
  if (read("SDK_DISABLED")?.toLowerCase() === "true" || exporters?.includes("otlp") === false) return null;
  const base = read("EXPORTER_OTLP_ENDPOINT") ?? (exporters && STANDARD_COLLECTOR);
  return read("EXPORTER_OTLP_TRACES_ENDPOINT") ?? (base ? under(base) : null);
}
