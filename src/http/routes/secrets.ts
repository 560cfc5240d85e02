import { listOf } from "../../model/views/common.ts";
import { rekeyView, secretOwner, secretQuery, secretRequest, secretView } from "../../model/views/secrets.ts";
import { rekeySecrets } from "../../service/secrets/rekey.ts";
import { deleteSecret, listSecrets, setSecret } from "../../service/secrets/secrets.ts";
import { type Route, route } from "../route.ts";

export const secretRoutes: Route[] = [
  route("GET /secrets", {
    summary: "List the stored secrets, without their values",
    permission: "scripts",
    query: secretQuery,
    response: listOf(secretView),
    call: (context, { query }) => listSecrets(context, query),
  }),
  route("PUT /secrets/{secret}", {
    summary: "Store a secret, or give it a new value",
    permission: "scripts",
    body: secretRequest,
    response: secretView,
    call: (context, { path, body }) => setSecret(context, path.secret, body),
  }),
  route("DELETE /secrets/{secret}", {
    summary: "Remove a stored secret",
    permission: "scripts",
    query: secretOwner,
    call: (context, { path, query }) => deleteSecret(context, path.secret, query),
  }),
  route("POST /secrets/rekey", {
    summary: "Encrypt every stored secret under a new key",
    permission: "admin",
    response: rekeyView,
    call: (context) => rekeySecrets(context),
  }),
];
