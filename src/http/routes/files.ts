import { MAX_FILE_BYTES } from "../../model/files/file.ts";
import { importRequest } from "../../model/requests.ts";
import { importView, scheduleSnapshot } from "../../model/views/schedules.ts";
import { adoptSchedule } from "../../service/files/adopt.ts";
import { exportSchedules } from "../../service/files/export.ts";
import { importSchedules } from "../../service/files/import.ts";
import { type Route, route } from "../route.ts";

export const fileRoutes: Route[] = [
  route("POST /import", {
    summary: "Copy a file's schedules, scripts and alert rules into the database",
    permission: "scripts",
    body: importRequest,
    // The largest file grows on its way into JSON.
    body_limit: 4 * MAX_FILE_BYTES,
    response: importView,
    call: (context, { body }) => importSchedules(context, body),
  }),
  route("GET /export", {
    summary: "Write the schedules, stored scripts and alert rules as YAML",
    permission: "scripts",
    produces: "application/yaml",
    call: exportSchedules,
  }),
  route("POST /schedules/{schedule}/adopt", {
    summary: "Hand a schedule from its file to the console",
    permission: "scripts",
    response: scheduleSnapshot,
    call: (context, { path }) => adoptSchedule(context, path.schedule),
  }),
];
