import { readdirSync, readFileSync } from "node:fs";

const manifest = (folder) => JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));

/** The licences of the packages that were copied into the chunks of a bundle. */
export function licencesOf(output) {
  const folders = output.flatMap(({ moduleIds = [] }) =>
    moduleIds.flatMap((id) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? []),
  );
  const texts = [...new Set(folders)].sort().map((folder) => {
    const { name, version, license } = manifest(folder);
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, "utf8") : ""}`;
  });
  return texts.join("\n\n");
}
