import { STATUS_CODES } from "node:http";
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { LANGUAGES, type Language, type Text, text } from "../language/text.ts";
import { type ErrorKind, type FieldError, TickwellError } from "../model/errors.ts";
import type { Problem } from "../model/views/server.ts";
import type { Services } from "../service/context.ts";

const STATUSES: Record<ErrorKind, number> = {
  invalid: 422,
  not_found: 404,
  conflict: 409,
  unauthorized: 401,
  forbidden: 403,
  unavailable: 503,
};

/** A refusal that only HTTP has. */
export class HttpRefusal extends Error {
  readonly status: number;
  readonly code: string;
  readonly text: Text;
  readonly more: Partial<Problem>;

  constructor(status: number, code: string, message: Text, more: Partial<Problem> = {}) {
    super(message.en);
    this.status = status;
    this.code = code;
    this.text = message;
    this.more = more;
  }
}

/** Of Tickwell's languages, the one that the client prefers. */
export function languageOf({ headers }: FastifyRequest): Language {
  const ranked = (headers["accept-language"] ?? "").split(",").flatMap((range) => {
    const [, tag, weight = "1"] = /^\s*([a-z]+)[^;]*(?:;\s*q=([\d.]+))?/.exec(range.toLowerCase()) ?? [];
    const language = LANGUAGES.find((each) => each === tag);
    return language && Number(weight) > 0 ? [{ language, weight: Number(weight) }] : [];
  });
  return ranked.sort((a, b) => b.weight - a.weight)[0]?.language ?? "en";
}

function refusalFor(services: Services, request: FastifyRequest, error: unknown): HttpRefusal {
  if (error instanceof HttpRefusal) return error;
  // Strangers get this answer too, and the cause names the database's host and user. The engine logs it.
  if (error instanceof TickwellError && error.code === "database_unavailable")
    return new HttpRefusal(
      503,
      error.code,
      text(
        "The database is unavailable, and the server's log says why. Try again shortly.",
        "База данных недоступна, причина — в журнале сервера. Повторите чуть позже.",
      ),
    );
  if (error instanceof TickwellError) return new HttpRefusal(STATUSES[error.kind], error.code, error.text);
  const { code, statusCode = 500, message } = error as FastifyError;
  if (statusCode === 413) {
    const most = request.routeOptions.bodyLimit / 2 ** 20;
    return new HttpRefusal(
      413,
      "too_large",
      text(`A request is limited to ${most} MiB.`, `Запрос ограничен ${most} МиБ.`),
    );
  }
  if (code === "FST_ERR_BAD_URL")
    return new HttpRefusal(
      400,
      "bad_url",
      text(
        "The address has a bad % escape. Write % itself as %25.",
        "В адресе неверный код с %. Сам знак пишется %25.",
      ),
    );
  if (statusCode < 500)
    return new HttpRefusal(statusCode, "bad_request", text(message, `Не удалось принять запрос: ${message}`));
  // The database closes a moment before the server does.
  if (services.local.state === "stopping")
    return new HttpRefusal(503, "stopping", text("The server is shutting down.", "Сервер останавливается."));
  services.cluster.signals.emit("failure", `${request.method} ${request.routeOptions.url}`, error);
  return new HttpRefusal(
    500,
    "internal",
    text(
      "Something went wrong. The server's log has the details.",
      "Что-то пошло не так. Подробности в журнале сервера.",
    ),
  );
}

export function sendProblem(services: Services, error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const language = languageOf(request);
  const { status, code, text: detail, more } = refusalFor(services, request, error);
  const errors: FieldError[] = error instanceof TickwellError ? error.errors : [];
  const problem: Problem = {
    type: "about:blank",
    title: STATUS_CODES[status] ?? "",
    status,
    code,
    detail: detail[language],
    errors: errors.map((each) => ({ field: each.field, message: each.text[language] })),
    ...more,
  };
  if (status === 401) reply.header("www-authenticate", "Bearer");
  reply.code(status).header("content-language", language).type("application/problem+json").send(problem);
}
