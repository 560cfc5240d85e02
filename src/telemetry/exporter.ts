import { ExportResultCode, getNumberFromEnv, getStringFromEnv, parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import type { ReadableSpan, SpanExporter } from "@opentelemetry/sdk-trace-base";
import type { Signals } from "../model/cluster/signals.ts";

const TIMEOUT_MS = 10_000;

/** A variable for traces alone outranks the general one. */
const standard = <T>(read: (name: string) => T | undefined, name: string): T | undefined =>
  read(`OTEL_EXPORTER_OTLP_TRACES_${name}`) ?? read(`OTEL_EXPORTER_OTLP_${name}`);

/**
 * Posts spans over OTLP/HTTP until `closed`. OpenTelemetry's own exporter can't be called off: with a dead collector its
 * retries would keep a stopped process alive for seconds.
 */
export function otlpExporter(url: string, closed: AbortSignal, signals: Signals): SpanExporter {
  const json = standard(getStringFromEnv, "PROTOCOL") === "http/json";
  const timeout_ms = standard(getNumberFromEnv, "TIMEOUT") ?? TIMEOUT_MS;
  const headers = {
    ...parseKeyPairsIntoRecord(standard(getStringFromEnv, "HEADERS")),
    "content-type": json ? "application/json" : "application/x-protobuf",
  };
  let failing = false;

  /** Gives what went wrong. */
  async function post(spans: ReadableSpan[]): Promise<string | null> {
    const controller = new AbortController();
    const abort = (): void => controller.abort(new Error("it did not answer in time"));
    const timer = setTimeout(abort, closed.aborted ? 0 : timeout_ms);
    closed.addEventListener("abort", abort);
    try {
      const body = (json ? JsonTraceSerializer : ProtobufTraceSerializer).serializeRequest(spans);
      const response = await fetch(url, { method: "POST", headers, body, signal: controller.signal });
      await response.body?.cancel();
      return response.ok ? null : `HTTP ${response.status}`;
    } catch (error) {
      const { cause, message } = error as Error;
      return (cause as Error | undefined)?.message || message;
    } finally {
      clearTimeout(timer);
      closed.removeEventListener("abort", abort);
    }
  }

  return {
    async export(spans, done) {
      const trouble = await post(spans);
      if (trouble && !failing)
        signals.emit("notice", "warn", `Traces are being dropped: the collector failed (${trouble}).`);
      if (!trouble && failing) signals.emit("notice", "warn", "Traces reach the collector again.");
      failing = trouble !== null;
      done({ code: failing ? ExportResultCode.FAILED : ExportResultCode.SUCCESS });
    },
    shutdown: () => Promise.resolve(),
  };
}
