import { configDefaults, defineConfig } from "vitest/config";

/**
 * Each of these files gets a process of its own, since it opens a browser, resets modules or takes minutes. All others
 * share their workers, so the source is loaded once and not for each file.
 */
const ISOLATED = [
  "tests/{chaos,console,examples,package,simulator,telemetry}/**/*.test.ts",
  "tests/{calendars/cases,model/gate,secrets/server,sign-in/company}.test.ts",
];

// Limits for a hang, not measures of speed: a loaded machine must pass too.
const limits = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 60_000, interval: 25 } } };

export default defineConfig({
  test: {
    globalSetup: "tests/support/global-setup.ts",
    // Most tests wait on other processes, so three keep two cores busy.
    maxWorkers: 3,
    // Projects run in the order of their names. The longest files are in the first, so none is left to finish alone.
    projects: [
      { test: { ...limits, name: "isolated", include: ISOLATED } },
      {
        test: {
          ...limits,
          name: "sharing",
          include: ["tests/**/*.test.ts"],
          exclude: [...configDefaults.exclude, ...ISOLATED],
          isolate: false,
        },
      },
    ],
  },
});
