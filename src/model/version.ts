import { loadManifest } from "../packages/on-demand.cjs";

export const VERSION: string = loadManifest().version;
