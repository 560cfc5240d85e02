import { z } from "zod";
import { VERSION } from "../model/version.ts";
import * as access from "../model/views/access.ts";
import * as cluster from "../model/views/cluster.ts";
import * as common from "../model/views/common.ts";
import * as history from "../model/views/history.ts";
import * as runs from "../model/views/runs.ts";
import * as schedules from "../model/views/schedules.ts";
import * as scripts from "../model/views/scripts.ts";
import * as server from "../model/views/server.ts";
import { takesKey } from "./idempotency.ts";
import { idKindOf } from "./ids.ts";
import { type Route, statusOf } from "./route.ts";

type Json = z.core.JSONSchema.BaseSchema;

const PATH_NAMES: Record<string, string> = {
  schedule: "A schedule's id, UUID or key",
  run: "A run's id or UUID",
  script: "A script's id",
  rule: "An alert rule's id",
  team: "A team's name",
  role: "A role's name",
  user: "A user's id or name",
  token: "A token's id or name",
};

const IDEMPOTENCY_KEY = {
  name: "Idempotency-Key",
  in: "header",
  description: "A repeat with the same key gets the first answer, and changes nothing",
  schema: { type: "string", minLength: 1, maxLength: 255 },
};

const capital = (word: string): string => word.replace(/^./, (letter) => letter.toUpperCase());

const VIEWS = { ...access, ...cluster, ...common, ...history, ...runs, ...schedules, ...scripts, ...server };

/** Each view is described once, under the name by which the model exports it. */
const NAMED = new Map<unknown, string>(
  Object.entries(VIEWS).flatMap(([name, schema]) =>
    schema instanceof z.ZodObject ? [[schema, capital(name.replace(/View$/, ""))]] : [],
  ),
);

export function openApi(routes: Route[], version: "v1" | "v2", base: string): object {
  const schemas: Record<string, unknown> = {};

  function convert(schema: z.ZodType, io: "input" | "output", defining?: unknown): Json {
    const override = ({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodType; jsonSchema: Json }): void => {
      const name = io === "output" && zodSchema !== defining && NAMED.get(zodSchema);
      if (name) schemas[name] ??= convert(zodSchema as z.ZodType, io, zodSchema);
      const instead = name
        ? { $ref: `#/components/schemas/${name}` }
        : version === "v2" && idKindOf(zodSchema) && { type: "string", format: "uuid" };
      if (jsonSchema.format) delete jsonSchema.pattern;
      if (!instead) return;
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      Object.assign(jsonSchema, instead);
    };
    const converted = JSON.stringify(z.toJSONSchema(schema, { io, override, unrepresentable: "any" }));
    const { $schema, $defs, ...json } = JSON.parse(converted.replaceAll('"#/$defs/', '"#/components/schemas/'));
    Object.assign(schemas, $defs);
    return json;
  }

  function operation(route: Route): object {
    const { method, path, summary, permission, query, body, response, produces = "application/json" } = route;
    const filters = query ? convert(query, "input") : {};
    const answer = response ? convert(response, "output") : route.produces && { type: "string" };
    const problem = { schema: convert(server.problemView, "output") };
    return {
      operationId: method.toLowerCase() + path.split(/\W+/).map(capital).join(""),
      tags: [path.split("/")[1]],
      summary,
      "x-permission": permission,
      ...(permission === "none" ? { security: [] } : { description: `Needs: \`${permission}\`.` }),
      parameters: [
        ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name = ""]) => ({
          name,
          in: "path",
          required: true,
          description: PATH_NAMES[name],
          schema: { type: "string" },
        })),
        ...Object.entries(filters.properties ?? {}).map(([name, schema]) => ({
          name,
          in: "query",
          required: filters.required?.includes(name) ?? false,
          explode: false,
          schema,
        })),
        ...(takesKey(route) ? [IDEMPOTENCY_KEY] : []),
      ],
      requestBody: body && {
        required: !body.safeParse({}).success,
        content: { "application/json": { schema: convert(body, "input") } },
      },
      responses: {
        [statusOf(route)]: { description: "Success", content: answer ? { [produces]: { schema: answer } } : undefined },
        default: { description: "A problem", content: { "application/problem+json": problem } },
      },
    };
  }

  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.root ? route.path : `/api/${version}${route.path}`;
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operation(route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Tickwell", version: VERSION },
    servers: [{ url: base || "/" }],
    security: [{ token: [] }],
    paths,
    components: { schemas, securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  };
}
