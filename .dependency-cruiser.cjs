// Top to bottom. A layer imports only from those below it, and none from one beside it.
const layers = [
  ["cli"],
  ["server"],
  ["library"],
  ["http"],
  ["service"],
  ["engine"],
  ["worker", "formats", "telemetry", "store"],
  ["executors"],
  ["model", "connections"],
  ["timing"],
  ["language", "packages"],
];

module.exports = {
  forbidden: [
    ...layers.flatMap((row, depth) =>
      row.map((name) => ({
        name: `${name}-imports-only-downwards`,
        severity: "error",
        from: { path: `^src/${name}/` },
        to: { path: "^src/", pathNot: `^src/(${[name, ...layers.slice(depth + 1).flat()].join("|")})/` },
      })),
    ),
    {
      name: "only-the-store-writes-sql",
      severity: "error",
      from: { path: "^src/", pathNot: "^src/store/" },
      to: { path: "node_modules/kysely" },
    },
    {
      name: "the-console-takes-only-types-words-and-defaults",
      severity: "error",
      from: { path: "^console/" },
      to: {
        path: "^src/",
        pathNot:
          "^src/(language/|timing/spec|model/lists|model/schedules/defaults|model/access/(return-page|sign-in-refusals))",
        dependencyTypesNot: ["type-only"],
      },
    },
    {
      name: "no-cycles",
      severity: "error",
      from: { path: "^src/" },
      to: { circular: true },
    },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
