import { listBreakers, listInstances } from "./cluster.ts";
import { listChanges, scheduleChanges, scheduleEvents } from "./feeds.ts";
import { readLog } from "./logs.ts";
import { backfillSchedule, runSchedule } from "./run-requests.ts";
import { cancelRun, getRun, listRuns, retryRun, withdrawRun } from "./runs.ts";
import { getSchedule, listSchedules, previewSchedule } from "./schedule-reads.ts";
import {
  createSchedule,
  deleteSchedule,
  pauseSchedule,
  restoreSchedule,
  resumeSchedule,
  updateSchedule,
} from "./schedules.ts";
import { createScript, deleteScript, getScript, listScripts, updateScript } from "./scripts.ts";

/** All that people can do, under the names by which the library offers it. */
export const operations = {
  schedules: {
    list: listSchedules,
    get: getSchedule,
    preview: previewSchedule,
    create: createSchedule,
    update: updateSchedule,
    pause: pauseSchedule,
    resume: resumeSchedule,
    run: runSchedule,
    backfill: backfillSchedule,
    delete: deleteSchedule,
    restore: restoreSchedule,
    events: scheduleEvents,
    changes: scheduleChanges,
  },
  runs: { list: listRuns, get: getRun, log: readLog, cancel: cancelRun, withdraw: withdrawRun, retry: retryRun },
  scripts: { list: listScripts, get: getScript, create: createScript, update: updateScript, delete: deleteScript },
  instances: { list: listInstances },
  breakers: { list: listBreakers },
  changes: { list: listChanges },
};
