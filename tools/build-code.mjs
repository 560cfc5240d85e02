// Bundles src/, with what it uses of most packages, into dist/commonjs/. Node loads a few large files several times as
// fast as a thousand small ones, and every loader and bundler can read CommonJS. Each `import()` stays a file of its
// own, and so is loaded on first use. A comment names the source of each part, for whoever follows a stack trace.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { build } from "rolldown";
import { licencesOf } from "./licences.mjs";

const OUT = "dist/commonjs";
/** Users import the first two. The others serve the runner's tests, and the build of the schema. */
const MODULES = ["index", "testing", "executors/index", "formats/index"];
/** What is started as a process or a thread. */
const PROGRAMS = [
  "cli/main",
  "server/keeper/main",
  "executors/runner/main",
  "executors/runner/worker",
  "executors/containers/sweep",
  "formats/aside-worker",
];
/** These need files of their own, or are shared with the application. */
const INSTALLED = ["better-sqlite3", "jiti", "pg"];
/** Fastify requires these only for features that src/http doesn't use. */
const UNUSED = ["@fastify/ajv-compiler", "@fastify/fast-json-stringify-compiler", "light-my-request"];

const nameOf = (id) => id.replace(/^@/, "").replaceAll(/\W/g, "-");
const sourceOf = (path) => relative("src", path).replaceAll(/^.*(node_modules.|\0|\.\..)|\.\w+$/g, "");

/**
 * What only an `import()` asks for has a fixed name, because a keeper that outlives an upgrade may still look for it.
 * What several parts share is named after its layers or packages, for whoever reads a stack trace.
 */
function chunkFileNames({ isDynamicEntry, facadeModuleId, moduleIds }) {
  if (isDynamicEntry && facadeModuleId) return `${nameOf(sourceOf(facadeModuleId))}.cjs`;
  const own = moduleIds.filter((id) => id.startsWith(resolve("src")));
  const folders = (own.length > 0 ? own : moduleIds.slice(-1)).map((id) => nameOf(sourceOf(id).split(/[/\\]/)[0]));
  return `${[...new Set(folders)].sort().join("-") || "shared"}.[hash].cjs`;
}

/** A bundler would put what this file requires into the file itself, so each package is made an entry instead. */
const ON_DEMAND = resolve("src/packages/on-demand.cjs");
const demanded = readFileSync(ON_DEMAND, "utf8").match(/(?<==> require\(")(?!node:)[@a-z][^"]*/g);
const madeUp = new Map(demanded.map((id) => [resolve(`${nameOf(id)}.cjs`), `module.exports = require("${id}");`]));
const input = {
  ...Object.fromEntries([...MODULES, ...PROGRAMS].map((path) => [nameOf(path), `src/${path}.ts`])),
  ...Object.fromEntries(demanded.map((id) => [nameOf(id), resolve(`${nameOf(id)}.cjs`)])),
};
for (const id of UNUSED) madeUp.set(id, `throw new Error("${id} is not in the bundle.");`);
// An optional package of the proxy agent's. Named in the copy, it would stop an application's bundler.
madeUp.set("kerberos", 'throw new Error("Proxies that ask for Kerberos are not supported.");');

function resolveId(id, importer) {
  if (importer === ON_DEMAND) return { id: demanded.includes(id) ? `./${nameOf(id)}.cjs` : id, external: true };
  return madeUp.has(id) ? id : null;
}

const { output } = await build({
  input,
  plugins: [{ name: "on demand", resolveId, load: (id) => madeUp.get(id) }],
  platform: "node",
  // Where a package has both, only its ES modules can be cut down to what is used.
  resolve: { mainFields: ["module", "main"] },
  external: INSTALLED,
  // An application may bundle this into an ES module, which has no `__dirname`.
  transform: { define: { "import.meta.dirname": 'typeof __dirname === "string" && __dirname' } },
  makeAbsoluteExternalsRelative: false,
  output: {
    dir: OUT,
    cleanDir: true,
    format: "cjs",
    strict: true,
    entryFileNames: "[name].cjs",
    chunkFileNames,
    // Jest has no `import()`.
    dynamicImportInCjs: false,
    comments: false,
  },
});
writeFileSync(join(OUT, "LICENSES.txt"), licencesOf(output));

/** Each entry keeps its place in dist/, as an ES module that leads to the bundle. */
function leadTo(path, source) {
  const file = `dist/${path}.js`;
  mkdirSync(dirname(file), { recursive: true });
  const bundle = `./${relative(dirname(file), OUT)}/${nameOf(path)}.cjs`.replace("./..", "..");
  writeFileSync(file, `${source(JSON.stringify(bundle))}\n`, { mode: PROGRAMS.includes(path) ? 0o755 : 0o644 });
}

for (const path of MODULES) {
  const { exports } = output.find(({ fileName }) => fileName === `${nameOf(path)}.cjs`);
  leadTo(path, (bundle) => `export { ${exports.join(", ")} } from ${bundle};`);
}
// These lie apart from the bundle, because Next.js takes every file beside it for code.
for (const name of ["index", "testing"]) writeFileSync(`dist/${name}.d.cts`, `export * from "./${name}.js";\n`);
// To import CommonJS, Node would first start a parser that looks for its exports.
const PROGRAM = '#!/usr/bin/env node\nimport { createRequire } from "node:module";\ncreateRequire(import.meta.url)';
for (const path of PROGRAMS) leadTo(path, (bundle) => `${PROGRAM}(${bundle});`);
