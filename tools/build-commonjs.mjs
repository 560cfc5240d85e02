// Builds dist/commonjs/ from dist/: the library for loaders that can't read ES modules, such as Jest's.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "rolldown";

const OUT = "dist/commonjs";
const ENTRIES = ["index", "testing"];
const manifest = (folder) => JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));

/** Dependencies that come only as ES modules are copied in. The others are required as usual. */
const required = Object.keys(manifest(".").dependencies).filter((name) => {
  const { type, exports } = manifest(`node_modules/${name}`);
  return type !== "module" || JSON.stringify(exports ?? {}).includes('"require"');
});

const { output } = await build({
  input: ENTRIES.map((name) => `dist/${name}.js`),
  platform: "node",
  external: (id) => required.some((name) => id === name || id.startsWith(`${name}/`)),
  output: {
    dir: OUT,
    cleanDir: true,
    format: "cjs",
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name]-[hash].cjs",
    // Jest has no `import()` either.
    dynamicImportInCjs: false,
  },
});

for (const name of ENTRIES) writeFileSync(`${OUT}/${name}.d.cts`, `export * from "../${name}.js";\n`);

const copied = new Set(
  output.flatMap(({ moduleIds }) => moduleIds.flatMap((id) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? [])),
);
const licences = [...copied].sort().map((folder) => {
  const { name, version, license } = manifest(folder);
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, "utf8") : ""}`;
});
writeFileSync(`${OUT}/LICENSES.txt`, licences.join("\n\n"));
