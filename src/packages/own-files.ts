// This folder loads dependencies and finds Tickwell's own files, in ways that still work inside an application's
// bundle.

import { existsSync } from "node:fs";
import { join } from "node:path";

/** Two levels up is the package, from src/packages and dist/commonjs alike. */
const DIST = import.meta.dirname && join(import.meta.dirname, "../../dist");

/** The path of a file or folder under this package's dist/. Null when the library is part of an application's bundle. */
export const ownFile = (name: string): string | null =>
  DIST && existsSync(`${DIST}/server/keeper/main.js`) ? `${DIST}/${name}` : null;
