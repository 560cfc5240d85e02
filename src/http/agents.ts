import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { AgentCaller } from "../engine/agents/joining.ts";
import { text } from "../language/text.ts";
import { VERSION } from "../model/version.ts";
import { agentOfToken, answerAgent } from "../service/cluster/agents.ts";
import type { Services } from "../service/context.ts";
import { OLDEST_PROTOCOL, type Operation, PROTOCOL, PROTOCOL_HEADER, REQUESTS } from "../worker/agent/protocol.ts";
import { bearerToken } from "./gate.ts";
import { HttpRefusal } from "./problems.ts";

const BODY_LIMIT = 8 * 2 ** 20;

function checkProtocol({ headers }: FastifyRequest): void {
  const spoken = Number(headers[PROTOCOL_HEADER]);
  if (spoken >= OLDEST_PROTOCOL && spoken <= PROTOCOL) return;
  const message =
    spoken > PROTOCOL
      ? text(
          `This agent is too new for the server, which is Tickwell ${VERSION}. Upgrade the servers first.`,
          `Агент новее, чем допускает сервер (Tickwell ${VERSION}). Сначала обновите серверы.`,
        )
      : text(
          `This agent is too old for the server. Upgrade it to Tickwell ${VERSION}.`,
          `Агент слишком стар для этого сервера. Обновите его до Tickwell ${VERSION}.`,
        );
  throw new HttpRefusal(426, "protocol", message);
}

/** Serves the agents' protocol. It is no part of the API, and has a version of its own. */
export function mountAgents(app: FastifyInstance, services: Services): void {
  app.decorateRequest("agent", null);

  // Before the body is read, so that a stranger can't make us parse one.
  async function onRequest(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    reply.header(PROTOCOL_HEADER, PROTOCOL);
    checkProtocol(request);
    request.setDecorator("agent", await agentOfToken(services, bearerToken(request)));
  }

  for (const name of Object.keys(REQUESTS) as Operation[])
    app.post(`/api/v1/agent/${name}`, { onRequest, bodyLimit: BODY_LIMIT }, (request, reply) => {
      const left = new AbortController();
      if (name === "wait") reply.raw.once("close", () => left.abort());
      return answerAgent(services, request.getDecorator<AgentCaller>("agent"), name, request.body, left.signal);
    });
}
