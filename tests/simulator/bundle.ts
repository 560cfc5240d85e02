import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { build, type Plugin } from "esbuild";
import { BREAKS } from "./breaks.ts";

const HERE = import.meta.dirname;
const SRC = join(HERE, "../../src");
const KYSELY = join(SRC, "../node_modules/kysely/dist/esm/index.js");

/** What the product imports, and the file in machine/ that it gets. All else in src/ runs as it is. */
const STAND_INS = {
  "node:async_hooks": "node/async_hooks.ts",
  "node:child_process": "node/child_process.ts",
  "node:crypto": "node/crypto.ts",
  "node:fs": "node/fs.ts",
  "node:fs/promises": "node/fs-promises.ts",
  "node:net": "node/net.ts",
  "node:os": "node/os.ts",
  "node:timers/promises": "node/timers-promises.ts",
  "executors/containers/lookout.ts": "edges/containers.ts",
  "executors/containers/prepare.ts": "edges/containers.ts",
  "executors/http/client.ts": "edges/network.ts",
  "executors/runner/client.ts": "edges/runner.ts",
  "http/server.ts": "edges/network.ts",
  "packages/compiler.ts": "edges/compiler.ts",
  "model/runs/pace.ts": "edges/pace.ts",
  "packages/own-files.ts": "edges/own-files.ts",
  "store/postgres/driver.ts": "edges/database.ts",
  "store/sqlite/lock.ts": "edges/lock.ts",
  "telemetry/log-signals.ts": "edges/log.ts",
  "worker/boot.ts": "edges/boot.ts",
};

/** Every file of these folders is one feature. */
export const featureFiles = () =>
  ["features", "faults"].flatMap((folder) => readdirSync(join(HERE, folder)).map((file) => join(HERE, folder, file)));

function sourceOf(file: string, edits: (typeof BREAKS)[string]): string {
  let source = readFileSync(join(SRC, file), "utf8");
  for (const [, sound, unsound] of edits.filter(([where]) => where === file)) {
    if (source.replace(sound, unsound) === source) throw new Error(`${file} no longer has ${sound}. Mend breaks.ts.`);
    source = source.replace(sound, unsound);
  }
  // A keeper's program is run once for each keeper, so what follows its imports becomes a function.
  return file === "server/keeper/main.ts"
    ? source.replace(/^(.*from "[^"]+";)(.*)$/s, "$1 export default () => {$2}")
    : source;
}

/** Builds the simulator and the product into one file, which loads nothing later, and gives its path. */
export async function bundle(broken: string[]): Promise<string> {
  if (!broken.every((name) => BREAKS[name]))
    throw new Error(`--break takes any of: ${Object.keys(BREAKS).join(", ")}.`);
  const edits = broken.flatMap((name) => BREAKS[name]);
  const changed = ["server/keeper/main.ts", ...edits.map(([file]) => file)];
  const sources = new Map(changed.map((file) => [join(SRC, file), sourceOf(file, edits)]));
  const machine: Plugin = {
    name: "machine",
    setup({ onResolve, onLoad }) {
      const ends = Object.keys(STAND_INS).map((name) => name.split("/").at(-1));
      onResolve({ filter: new RegExp(`(${ends.join("|")})$`) }, ({ path, importer }) => {
        const name = path.startsWith(".") ? relative(SRC, resolve(dirname(importer), path)) : path;
        return importer.startsWith(SRC) && STAND_INS[name] ? { path: join(HERE, "machine", STAND_INS[name]) } : null;
      });
      // Building queries is a quarter of a story's time, and much of that goes to freezing each part of them.
      onLoad({ filter: /kysely.*object-utils\.js$/ }, ({ path }) => ({
        contents: readFileSync(path, "utf8").replace("Object.freeze(obj)", "obj"),
      }));
      onLoad({ filter: new RegExp(`(${changed.join("|")})$`) }, ({ path }) =>
        sources.has(path) ? { contents: sources.get(path), loader: "ts" } : null,
      );
    },
  };
  const features = featureFiles().map(
    (file) => `{ ...require(${JSON.stringify(file)}).default, fault: ${basename(dirname(file)) === "faults"} }`,
  );
  const contents = `require("./machine/node/globals.ts");
    exports.command = (options) => require("./command.ts").command(options, [${features}]);`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: HERE },
    bundle: true,
    write: false,
    platform: "node",
    packages: "external",
    alias: { kysely: KYSELY },
    supported: { "dynamic-import": false },
    logLevel: "error",
    plugins: [machine],
  });
  const path = join(SRC, `../node_modules/.cache/simulator/${broken.join("-") || "sound"}.cjs`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, outputFiles[0].contents);
  renameSync(`${path}.${process.pid}`, path);
  return path;
}
