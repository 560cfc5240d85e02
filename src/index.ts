export { defineScript, PermanentError, SkipRun, TransientError } from "./executors/script-api.ts";
export { createScheduler, type ListenOptions, type Scheduler, type SchedulerOptions } from "./library/scheduler.ts";
export type { NewTokenView, RoleView, StreamMessage, TokenView, UserView } from "./model/access-views.ts";
export { TickwellError } from "./model/errors.ts";
export type { ScheduleInput } from "./model/schedule.ts";
export type { ScriptContext } from "./model/script.ts";
export type * from "./model/views.ts";
export type { EnqueueInput } from "./service/run-requests.ts";
