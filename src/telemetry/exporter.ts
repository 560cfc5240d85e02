import { unescape as percentDecode } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import { ExportResultCode, getNumberFromEnv, getStringFromEnv, parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import type { ReadableSpan, SpanExporter } from "@opentelemetry/sdk-trace-base";
import type { Signals } from "../model/cluster/signals.ts";

const TIMEOUT_MS = 10_000;
/** The answers by which OTLP asks for a batch to be sent again. */
const BUSY = [429, 502, 503, 504];
const RETRY_MS = [250, 1000, 4000];

/** A variable for traces alone outranks the general one. */
const standard = <T>(read: (name: string) => T | undefined, name: string): T | undefined =>
  read(`OTEL_EXPORTER_OTLP_TRACES_${name}`) ?? read(`OTEL_EXPORTER_OTLP_${name}`);

/** Null if either is malformed. The errors of `URL`, `Headers` and `fetch` quote the value, so they must not be shown. */
function targetOf(address: string, type: string): { url: URL; headers: Headers } | null {
  try {
    const url = new URL(address);
    const headers = new Headers(parseKeyPairsIntoRecord(standard(getStringFromEnv, "HEADERS")));
    headers.set("content-type", type);
    if (url.username || url.password)
      headers.set(
        "authorization",
        `Basic ${Buffer.from(percentDecode(`${url.username}:${url.password}`)).toString("base64")}`,
      );
    return { url: Object.assign(url, { username: "", password: "" }), headers };
  } catch {
    return null;
  }
}

/**
 * Posts spans over OTLP/HTTP until `closed`. OpenTelemetry's own exporter can't be called off: with a dead collector its
 * retries would keep a stopped process alive for seconds.
 */
export function otlpExporter(url: string, closed: AbortSignal, signals: Signals): SpanExporter {
  const json = standard(getStringFromEnv, "PROTOCOL") === "http/json";
  const timeout_ms = standard(getNumberFromEnv, "TIMEOUT") ?? TIMEOUT_MS;
  const target = targetOf(url, json ? "application/json" : "application/x-protobuf");
  let failing = false;

  /** Gives what went wrong. */
  async function post(spans: ReadableSpan[]): Promise<string | null> {
    if (!target) return "its address or headers are malformed";
    const controller = new AbortController();
    const abort = (): void => controller.abort(new Error("it did not answer in time"));
    const timer = setTimeout(abort, closed.aborted ? 0 : timeout_ms);
    closed.addEventListener("abort", abort);
    try {
      const body = (json ? JsonTraceSerializer : ProtobufTraceSerializer).serializeRequest(spans);
      const { signal } = controller;
      for (let retries = 0; ; retries++) {
        // A redirect would take the headers, and the keys in them, to another host.
        const response = await fetch(target.url, {
          method: "POST",
          headers: target.headers,
          body,
          signal,
          redirect: "manual",
        });
        await response.body?.cancel();
        if (response.ok) return null;
        if (!BUSY.includes(response.status) || retries === RETRY_MS.length) return `HTTP ${response.status}`;
        await sleep(RETRY_MS[retries], undefined, { signal });
      }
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
