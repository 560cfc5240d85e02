import { pageQuery } from "../../model/requests.ts";
import {
  newTokenView,
  rolePatch,
  roleRequest,
  roleView,
  teamRequest,
  teamView,
  tokenRequest,
  tokenView,
  userPatch,
  userRequest,
  userView,
} from "../../model/views/access.ts";
import { listOf } from "../../model/views/common.ts";
import { createRole, deleteRole, getRole, listRoles, updateRole } from "../../service/access/roles.ts";
import { createTeam, deleteTeam, getTeam, listTeams } from "../../service/access/teams.ts";
import { createToken, deleteToken, listTokens } from "../../service/access/tokens.ts";
import { createUser, deleteUser, getUser, listUsers, updateUser } from "../../service/access/users.ts";
import { type Route, route } from "../route.ts";

export const accessRoutes: Route[] = [
  route("GET /teams", {
    summary: "List the teams in which the caller may do anything",
    permission: "signed_in",
    query: pageQuery,
    response: listOf(teamView),
    call: (context, { query }) => listTeams(context, query),
  }),
  route("POST /teams", {
    summary: "Create a team",
    permission: "admin",
    body: teamRequest,
    status: 201,
    response: teamView,
    call: (context, { body }) => createTeam(context, body),
  }),
  route("GET /teams/{team}", {
    summary: "Show a team",
    permission: "signed_in",
    response: teamView,
    call: (context, { path }) => getTeam(context, path.team),
  }),
  route("DELETE /teams/{team}", {
    summary: "Delete a team that has nothing left",
    permission: "admin",
    call: (context, { path }) => deleteTeam(context, path.team),
  }),
  route("GET /users", {
    summary: "List users",
    permission: "admin",
    query: pageQuery,
    response: listOf(userView),
    call: (context, { query }) => listUsers(context, query),
  }),
  route("POST /users", {
    summary: "Add a user",
    permission: "admin",
    body: userRequest,
    status: 201,
    response: userView,
    call: (context, { body }) => createUser(context, body),
  }),
  route("GET /users/{user}", {
    summary: "Show a user",
    permission: "admin",
    response: userView,
    call: (context, { path }) => getUser(context, path.user),
  }),
  route("PATCH /users/{user}", {
    summary: "Change a user's name, role, teams or password",
    permission: "admin",
    body: userPatch,
    response: userView,
    call: (context, { path, body }) => updateUser(context, path.user, body),
  }),
  route("DELETE /users/{user}", {
    summary: "Remove a user",
    permission: "admin",
    call: (context, { path }) => deleteUser(context, path.user),
  }),
  route("GET /roles", {
    summary: "List roles",
    permission: "admin",
    query: pageQuery,
    response: listOf(roleView),
    call: (context, { query }) => listRoles(context, query),
  }),
  route("POST /roles", {
    summary: "Create a role",
    permission: "admin",
    body: roleRequest,
    status: 201,
    response: roleView,
    call: (context, { body }) => createRole(context, body),
  }),
  route("GET /roles/{role}", {
    summary: "Show a role",
    permission: "admin",
    response: roleView,
    call: (context, { path }) => getRole(context, path.role),
  }),
  route("PATCH /roles/{role}", {
    summary: "Change a role's permissions",
    permission: "admin",
    body: rolePatch,
    response: roleView,
    call: (context, { path, body }) => updateRole(context, path.role, body),
  }),
  route("DELETE /roles/{role}", {
    summary: "Delete a role that nobody has",
    permission: "admin",
    call: (context, { path }) => deleteRole(context, path.role),
  }),
  route("GET /tokens", {
    summary: "List tokens",
    permission: "admin",
    query: pageQuery,
    response: listOf(tokenView),
    call: (context, { query }) => listTokens(context, query),
  }),
  route("POST /tokens", {
    summary: "Create a token",
    permission: "admin",
    body: tokenRequest,
    status: 201,
    response: newTokenView,
    call: (context, { body }) => createToken(context, body),
  }),
  route("DELETE /tokens/{token}", {
    summary: "Revoke a token",
    permission: "admin",
    call: (context, { path }) => deleteToken(context, path.token),
  }),
];
