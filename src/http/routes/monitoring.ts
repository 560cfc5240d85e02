import { alertRule } from "../../model/alerts/rule.ts";
import { pageQuery } from "../../model/requests.ts";
import { alertRulePatch, alertRuleView, alertTestRequest, alertTestView } from "../../model/views/alerts.ts";
import { listOf } from "../../model/views/common.ts";
import { createAlert, deleteAlert, getAlert, listAlerts, testAlerts, updateAlert } from "../../service/alerts/rules.ts";
import { readMetrics } from "../../service/cluster/metrics.ts";
import { type Route, route } from "../route.ts";

export const monitoringRoutes: Route[] = [
  route("GET /alerts", {
    summary: "List alert rules",
    permission: "admin",
    query: pageQuery,
    response: listOf(alertRuleView),
    call: (context, { query }) => listAlerts(context, query),
  }),
  route("POST /alerts", {
    summary: "Add an alert rule",
    permission: "admin",
    body: alertRule,
    status: 201,
    response: alertRuleView,
    call: (context, { body }) => createAlert(context, body),
  }),
  route("POST /alerts/test", {
    summary: "Send a test through one alert rule, or all",
    permission: "admin",
    body: alertTestRequest,
    status: 202,
    response: alertTestView,
    call: (context, { body }) => testAlerts(context, body),
  }),
  route("GET /alerts/{rule}", {
    summary: "Show an alert rule",
    permission: "admin",
    response: alertRuleView,
    call: (context, { path }) => getAlert(context, path.rule),
  }),
  route("PATCH /alerts/{rule}", {
    summary: "Change some of an alert rule's fields; null unsets one",
    permission: "admin",
    body: alertRulePatch,
    response: alertRuleView,
    call: (context, { path, body }) => updateAlert(context, path.rule, body),
  }),
  route("DELETE /alerts/{rule}", {
    summary: "Delete an alert rule",
    permission: "admin",
    call: (context, { path }) => deleteAlert(context, path.rule),
  }),
  route("GET /metrics", {
    summary: "Metrics for Prometheus",
    permission: "view",
    root: true,
    produces: "text/plain; version=0.0.4",
    call: readMetrics,
  }),
];
