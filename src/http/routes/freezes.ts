import { pageQuery } from "../../model/requests.ts";
import { listOf } from "../../model/views/common.ts";
import { freezeView } from "../../model/views/freezes.ts";
import {
  createFreeze,
  deleteFreeze,
  freezeInput,
  freezePatch,
  getFreeze,
  listFreezes,
  updateFreeze,
} from "../../service/freezes/freezes.ts";
import { type Route, route } from "../route.ts";

export const freezeRoutes: Route[] = [
  route("GET /freezes", {
    summary: "List freezes",
    permission: "view",
    query: pageQuery,
    response: listOf(freezeView),
    call: (context, { query }) => listFreezes(context, query),
  }),
  route("POST /freezes", {
    summary: "Plan a freeze",
    permission: "toggle",
    body: freezeInput,
    status: 201,
    response: freezeView,
    call: (context, { body }) => createFreeze(context, body),
  }),
  route("GET /freezes/{freeze}", {
    summary: "Show a freeze",
    permission: "view",
    response: freezeView,
    call: (context, { path }) => getFreeze(context, path.freeze),
  }),
  route("PATCH /freezes/{freeze}", {
    summary: "Change a freeze, from now on",
    permission: "toggle",
    body: freezePatch,
    response: freezeView,
    call: (context, { path, body }) => updateFreeze(context, path.freeze, body),
  }),
  route("DELETE /freezes/{freeze}", {
    summary: "Delete a freeze; one that is in force ends now",
    permission: "toggle",
    call: (context, { path }) => deleteFreeze(context, path.freeze),
  }),
];
