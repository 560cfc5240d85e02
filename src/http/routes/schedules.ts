import { z } from "zod";
import {
  backfillRequest,
  eventQuery,
  pageQuery,
  pauseRequest,
  previewRequest,
  runRequest,
  schedulePatch,
  scheduleQuery,
} from "../../model/requests.ts";
import { requireZone, scheduleInput } from "../../model/schedules/input.ts";
import { backfillProgress } from "../../model/views/backfills.ts";
import { listOf } from "../../model/views/common.ts";
import { changeView, eventView } from "../../model/views/history.ts";
import { runView } from "../../model/views/runs.ts";
import { backfillView, previewView, scheduleList, scheduleSnapshot } from "../../model/views/schedules.ts";
import { backfillSchedule } from "../../service/runs/backfill.ts";
import { listBackfills } from "../../service/runs/backfill-progress.ts";
import { runSchedule } from "../../service/runs/requests.ts";
import { scheduleChanges } from "../../service/schedules/changes.ts";
import { scheduleEvents } from "../../service/schedules/events.ts";
import { getSchedule, listSchedules, listTags, previewSchedule } from "../../service/schedules/reads.ts";
import {
  createSchedule,
  deleteSchedule,
  pauseSchedule,
  restoreSchedule,
  resumeSchedule,
  updateSchedule,
} from "../../service/schedules/schedules.ts";
import { type Route, route } from "../route.ts";

export const scheduleRoutes: Route[] = [
  route("GET /schedules", {
    summary: "List schedules",
    permission: "view",
    query: scheduleQuery,
    response: scheduleList,
    call: (context, { query }) => listSchedules(context, query),
  }),
  route("POST /schedules", {
    summary: "Create a schedule",
    permission: "create",
    body: scheduleInput,
    status: 201,
    response: scheduleSnapshot,
    call: (context, { body }) => {
      requireZone(body, context.cluster.settings);
      return createSchedule(context, body);
    },
  }),
  route("GET /tags", {
    summary: "List the tags that schedules have",
    permission: "view",
    response: listOf(z.string()),
    call: (context) => listTags(context),
  }),
  route("POST /schedules/preview", {
    summary: "Show when a timing would tick",
    permission: "view",
    body: previewRequest,
    response: previewView,
    call: (context, { body }) => previewSchedule(context, body),
  }),
  route("GET /schedules/{schedule}", {
    summary: "Show a schedule with its runs and next ticks",
    permission: "view",
    response: scheduleSnapshot,
    call: (context, { path }) => getSchedule(context, path.schedule),
  }),
  route("PATCH /schedules/{schedule}", {
    summary: "Edit a schedule; is_active alone needs toggle instead",
    permission: "edit",
    body: schedulePatch,
    response: scheduleSnapshot,
    call: (context, { path, body }) => updateSchedule(context, path.schedule, body),
  }),
  route("DELETE /schedules/{schedule}", {
    summary: "Delete a schedule, keeping its history",
    permission: "delete",
    response: scheduleSnapshot,
    call: (context, { path }) => deleteSchedule(context, path.schedule),
  }),
  route("POST /schedules/{schedule}/restore", {
    summary: "Bring a deleted schedule back, switched off",
    permission: "restore",
    response: scheduleSnapshot,
    call: (context, { path }) => restoreSchedule(context, path.schedule),
  }),
  route("POST /schedules/{schedule}/pause", {
    summary: "Pause a schedule",
    permission: "toggle",
    body: pauseRequest,
    response: scheduleSnapshot,
    call: (context, { path, body }) => pauseSchedule(context, path.schedule, body),
  }),
  route("POST /schedules/{schedule}/resume", {
    summary: "End a pause",
    permission: "toggle",
    response: scheduleSnapshot,
    call: (context, { path }) => resumeSchedule(context, path.schedule),
  }),
  route("POST /schedules/{schedule}/run", {
    summary: "Run a schedule now",
    permission: "run",
    body: runRequest,
    status: 202,
    response: runView,
    call: (context, { path, body }) => runSchedule(context, path.schedule, body),
  }),
  route("GET /schedules/{schedule}/backfills", {
    summary: "List a schedule's unfinished backfills, with their progress",
    permission: "view",
    response: listOf(backfillProgress),
    call: (context, { path }) => listBackfills(context, path.schedule),
  }),
  route("POST /schedules/{schedule}/backfill", {
    summary: "Run the ticks of a past range",
    permission: "run",
    body: backfillRequest,
    status: 202,
    response: backfillView,
    call: (context, { path, body }) => backfillSchedule(context, path.schedule, body),
  }),
  route("GET /schedules/{schedule}/events", {
    summary: "List what the scheduler decided",
    permission: "view",
    query: eventQuery,
    response: listOf(eventView),
    call: (context, { path, query }) => scheduleEvents(context, path.schedule, query),
  }),
  route("GET /schedules/{schedule}/changes", {
    summary: "List what people changed",
    permission: "view",
    query: pageQuery,
    response: listOf(changeView),
    call: (context, { path, query }) => scheduleChanges(context, path.schedule, query),
  }),
];
