// Packages that are loaded on first use by code that can't await. Code that can await uses `await import("name")`.
// This file is CommonJS because bundlers follow a plain `require("name")` and keep it lazy. They can't follow
// `createRequire`, a computed name or a path made from `import.meta.url`.

exports.loadAjv = () => require("ajv").Ajv;
exports.loadAjv2020 = () => require("ajv/dist/2020.js").Ajv2020;
exports.loadAjvFormats = () => require("ajv-formats").default;
exports.loadCel = () => require("@marcbachmann/cel-js");
exports.loadLosslessJson = () => require("lossless-json");
exports.loadRe2 = () => require("re2js").RE2JS;
exports.loadStringWidth = () => require("string-width").default;
exports.loadZlib = () => require("node:zlib");

/** @type {() => { version: string; zones: string[]; links: string[] }} */
exports.loadZoneData = () => require("moment-timezone/data/packed/latest.json");

/** @type {() => { version: string }} */
exports.loadManifest = () => require("../../package.json");

/** @type {() => { version: string }} */
exports.loadHolidayPackage = () => require("date-holidays/package.json");
