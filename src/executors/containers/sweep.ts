// The guard runs this program when the runner has died with containers. Its argument is a `Site`, in base64.

import type { Site } from "../runner/protocol.ts";
import { Engine } from "./api.ts";
import { removeLeftovers } from "./leftovers.ts";

const { address, home }: Site = JSON.parse(Buffer.from(String(process.argv[2]), "base64").toString());
// Attempts are not called lost until this ends, so it can't wait long for an engine. The lookout tries again later.
setTimeout(() => process.exit(0), 20_000).unref();
const sweep = (): Promise<unknown> => removeLeftovers(new Engine(address), home).catch(() => {});
// The engine may still be making a container that the runner asked for just before it died.
void sweep().then(() => setTimeout(sweep, 500));
