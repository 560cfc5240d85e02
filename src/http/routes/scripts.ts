import { z } from "zod";
import { shortText } from "../../model/fields.ts";
import { pageQuery } from "../../model/requests.ts";
import { scriptDefinition } from "../../model/scripts/script.ts";
import { listOf } from "../../model/views/common.ts";
import { scriptView } from "../../model/views/scripts.ts";
import {
  createScript,
  deleteScript,
  getScript,
  listScripts,
  type ScriptInput,
  updateScript,
} from "../../service/scripts/scripts.ts";
import { type Route, route } from "../route.ts";

const version = z.int().min(1).optional().describe("The version that this edit is based on");

const definitionWith = (more: z.ZodRawShape) =>
  z.union(scriptDefinition.options.map((type: z.ZodObject) => type.extend(more)));

export const scriptRoutes: Route[] = [
  route("GET /scripts", {
    summary: "List scripts",
    permission: "view",
    query: pageQuery,
    response: listOf(scriptView),
    call: (context, { query }) => listScripts(context, query),
  }),
  route("POST /scripts", {
    summary: "Store a script",
    permission: "scripts",
    body: definitionWith({ id: shortText }),
    status: 201,
    response: scriptView,
    call: (context, { body }) => createScript(context, body as ScriptInput & { id: string }),
  }),
  route("GET /scripts/{script}", {
    summary: "Show a script",
    permission: "view",
    response: scriptView,
    call: (context, { path }) => getScript(context, path.script),
  }),
  route("PATCH /scripts/{script}", {
    summary: "Change some of a stored script's fields; null unsets one",
    permission: "scripts",
    body: z.looseObject({ version }),
    response: scriptView,
    call: (context, { path, body }) => updateScript(context, path.script, body),
  }),
  route("PUT /scripts/{script}", {
    summary: "Replace a stored script's definition",
    permission: "scripts",
    body: definitionWith({ version }),
    response: scriptView,
    call: (context, { path, body }) => updateScript(context, path.script, body, { replace: true }),
  }),
  route("DELETE /scripts/{script}", {
    summary: "Delete a stored script",
    permission: "scripts",
    call: (context, { path }) => deleteScript(context, path.script),
  }),
];
