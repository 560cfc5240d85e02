import { alerts } from "./alerts/migration.ts";
import type { Dialect } from "./db.ts";

type Statements = (ddl: Dialect["ddl"], engine: Dialect["engine"]) => string[];

const runs: Statements = () => [];

const access: Statements = ({ schema: s }) => [
  `alter table ${s}sessions add column kind text not null default 'nobody'`,
  `update ${s}sessions set kind =
    case when user_id is not null then 'user' when token_id is not null then 'token' else 'admin_token' end`,
];

/** What 0.2.0 adds to the database, by subject. The order matters: later parts may use what earlier ones made. */
export const migration2: Statements = (ddl, engine) => [runs, alerts, access].flatMap((part) => part(ddl, engine));
