import { access } from "./access/migration.ts";
import { alerts } from "./alerts/migration.ts";
import { calendars } from "./calendars/migration.ts";
import { cluster } from "./cluster/migration.ts";
import type { Dialect } from "./db.ts";
import { flows } from "./flows/migration.ts";
import { runs } from "./runs/migration.ts";
import { commandSearch } from "./schedules/migration.ts";
import { secrets } from "./secrets/migration.ts";

type Statements = (ddl: Dialect["ddl"], engine: Dialect["engine"]) => string[];

const files: Statements = ({ schema: s }) => [
  `alter table ${s}changes add column note text`,
  `alter table ${s}changes add column commit_id text`,
];

/** What 0.2.0 adds to the database, by subject. The order matters: later parts may use what earlier ones made. */
export const migration2: Statements = (ddl, engine) =>
  [runs, flows, alerts, access, commandSearch, cluster, files, calendars, secrets].flatMap((part) => part(ddl, engine));
