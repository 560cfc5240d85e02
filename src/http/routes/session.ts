import { publicUrl } from "../../engine/cluster/cluster.ts";
import { iso } from "../../model/fields.ts";
import { validate } from "../../model/validate.ts";
import { linkView, passwordRequest, sessionView, setupRequest, signInRequest } from "../../model/views/access.ts";
import { changePassword, createLink, setUp, signIn, viewSession } from "../../service/access/sessions.ts";
import { type Route, route } from "../route.ts";

export const sessionRoutes: Route[] = [
  route("GET /session", {
    summary: "Show who is asking, and what they may do",
    permission: "signed_in",
    response: sessionView,
    call: (context, { caller }) => viewSession(context, caller),
  }),
  route("POST /session", {
    summary: "Sign in with a password or a link",
    permission: "none",
    body: signInRequest,
    response: sessionView,
    call: async (_, { body, gate, reply }) => {
      const given = validate(signInRequest, body);
      const check = () => signIn(gate, given);
      return "name" in given ? gate.enterByPassword(reply, given.name, check) : gate.enter(reply, await check());
    },
  }),
  route("DELETE /session", {
    summary: "Sign out",
    permission: "none",
    call: (_, { gate, reply }) => gate.leave(reply),
  }),
  route("POST /session/password", {
    summary: "Change one's own password",
    permission: "signed_in",
    body: passwordRequest,
    response: sessionView,
    call: async (context, { body, caller, gate, reply }) => {
      const given = validate(passwordRequest, body);
      return gate.enterByPassword(reply, caller.name, () => changePassword(context, caller, given));
    },
  }),
  route("POST /session/link", {
    summary: "Make a one-time link that signs a browser in as the caller",
    permission: "signed_in",
    status: 201,
    response: linkView,
    call: async (context, { caller, gate }) => {
      const { secret, expires_at } = await createLink(context, caller, gate.admin);
      return { url: `${publicUrl(context.cluster)}/sign-in#${secret}`, expires_at: iso(expires_at) };
    },
  }),
  route("POST /setup", {
    summary: "Create the first admin",
    permission: "none",
    body: setupRequest,
    status: 201,
    response: sessionView,
    call: async (context, { body, gate, reply }) => gate.enter(reply, await setUp(context, body)),
  }),
];
