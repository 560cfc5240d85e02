import { overviewQuery, overviewView } from "../../model/views/overview.ts";
import { whyQuery, whyView } from "../../model/views/why.ts";
import { getOverview } from "../../service/insight/overview.ts";
import { explainSchedule } from "../../service/insight/why.ts";
import { type Route, route } from "../route.ts";

export const insightRoutes: Route[] = [
  route("GET /schedules/{schedule}/why", {
    summary: "Explain why a schedule is or is not running, or what became of an instant",
    permission: "view",
    query: whyQuery,
    response: whyView,
    call: (context, { path, query }) => explainSchedule(context, path.schedule, query),
  }),
  route("GET /overview", {
    summary: "What needs attention, the past and next 24 hours, and outcomes over time",
    permission: "view",
    query: overviewQuery,
    response: overviewView,
    call: (context, { query }) => getOverview(context, query),
  }),
];
