import { pageQuery } from "../../model/requests.ts";
import { calendarView, calendarYear, holidayRegion } from "../../model/views/calendars.ts";
import { listOf } from "../../model/views/common.ts";
import {
  calendarDays,
  calendarInput,
  calendarPatch,
  createCalendar,
  dayRequest,
  deleteCalendar,
  getCalendar,
  listCalendars,
  listHolidayRegions,
  setCalendarDay,
  updateCalendar,
  yearQuery,
} from "../../service/calendars/calendars.ts";
import { type Route, route } from "../route.ts";

/** Room for a calendar's files. */
const body_limit = 8 * 1024 * 1024;

export const calendarRoutes: Route[] = [
  route("GET /calendars", {
    summary: "List calendars",
    permission: "view",
    query: pageQuery,
    response: listOf(calendarView),
    call: (context, { query }) => listCalendars(context, query),
  }),
  route("POST /calendars", {
    summary: "Store a calendar",
    permission: "scripts",
    body: calendarInput,
    body_limit,
    status: 201,
    response: calendarView,
    call: (context, { body }) => createCalendar(context, body),
  }),
  route("GET /calendars/{calendar}", {
    summary: "Show a calendar",
    permission: "view",
    response: calendarView,
    call: (context, { path }) => getCalendar(context, path.calendar),
  }),
  route("PATCH /calendars/{calendar}", {
    summary: "Change some of a calendar's fields; null unsets one",
    permission: "scripts",
    body: calendarPatch,
    body_limit,
    response: calendarView,
    call: (context, { path, body }) => updateCalendar(context, path.calendar, body),
  }),
  route("DELETE /calendars/{calendar}", {
    summary: "Delete a calendar that no schedule uses",
    permission: "scripts",
    call: (context, { path }) => deleteCalendar(context, path.calendar),
  }),
  route("GET /calendars/{calendar}/days", {
    summary: "Show every day of one year",
    permission: "view",
    query: yearQuery,
    response: calendarYear,
    call: (context, { path, query }) => calendarDays(context, path.calendar, query),
  }),
  route("PUT /calendars/{calendar}/days/{date}", {
    summary: "Make one date a working day or a day off",
    permission: "scripts",
    body: dayRequest,
    response: calendarView,
    call: (context, { path, body }) => setCalendarDay(context, path.calendar, path.date, body),
  }),
  route("GET /holiday-regions", {
    summary: "List the countries and regions whose public holidays are known",
    permission: "view",
    response: listOf(holidayRegion),
    call: (context) => listHolidayRegions(context),
  }),
];
