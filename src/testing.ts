export { type ClockOptions, type Duration, type MoveOptions, TestClock } from "./library/test-clock.ts";
export { createTestScheduler, type TestScheduler, type TestSchedulerOptions } from "./library/test-scheduler.ts";
