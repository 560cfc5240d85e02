// This folder loads dependencies and finds Tickwell's own files, in ways that still work inside an application's
// bundle.

import { existsSync } from "node:fs";
import { join } from "node:path";

/** The path of a file or folder under this package's dist/. Null when the library is part of an application's bundle. */
export function ownFile(name: string): string | null {
  // Two levels up is the package, from src/packages and dist/commonjs alike.
  const dist = import.meta.dirname && join(import.meta.dirname, "../../dist");
  return dist && existsSync(join(dist, "server/keeper/main.js")) ? join(dist, name) : null;
}
