// This folder has the API's routes, by subject. A route only names an operation, which does all the checking.

import type { Route } from "../route.ts";
import { accessRoutes } from "./access.ts";
import { bulkRoutes } from "./bulk.ts";
import { calendarRoutes } from "./calendars.ts";
import { clusterRoutes } from "./cluster.ts";
import { companyRoutes } from "./company.ts";
import { fileRoutes } from "./files.ts";
import { freezeRoutes } from "./freezes.ts";
import { insightRoutes } from "./insight.ts";
import { monitoringRoutes } from "./monitoring.ts";
import { runRoutes } from "./runs.ts";
import { scheduleRoutes } from "./schedules.ts";
import { scriptRoutes } from "./scripts.ts";
import { secretRoutes } from "./secrets.ts";
import { sessionRoutes } from "./session.ts";

/** The whole API. What is listed here is served, described in OpenAPI, and covered by the tests that walk every route. */
export const ROUTES: Route[] = [
  ...scheduleRoutes,
  ...runRoutes,
  ...bulkRoutes,
  ...scriptRoutes,
  ...secretRoutes,
  ...calendarRoutes,
  ...freezeRoutes,
  ...fileRoutes,
  ...clusterRoutes,
  ...monitoringRoutes,
  ...insightRoutes,
  ...accessRoutes,
  ...sessionRoutes,
  ...companyRoutes,
];
