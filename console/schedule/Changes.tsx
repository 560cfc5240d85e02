import { Link } from "@tanstack/react-router";
import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import type { FieldChange } from "../../src/model/schedules/change.ts";
import type { ChangeView } from "../../src/model/views/history.ts";
import type { ScheduleView } from "../../src/model/views/schedules.ts";
import { useFeed } from "../api/queries.ts";
import { common } from "../i18n/common.ts";
import { fieldName } from "../i18n/fields.ts";
import { Facts } from "../ui/Page.tsx";
import { Feed } from "../ui/states.tsx";
import { Moment } from "../ui/Time.tsx";
import { fieldInWords } from "./field-words.ts";
import { changeName, t } from "./words.ts";

function Difference({ change, fresh }: { change: FieldChange; fresh?: boolean }): ReactNode {
  // The server withholds both values from those who may not read commands.
  if (change.old === null && change.new === null) return t("hidden");
  const now = fieldInWords(change.field, change.new);
  if (fresh) return <span className="wrap">{now}</span>;
  return (
    <span className="difference">
      <del title={t("was")}>{fieldInWords(change.field, change.old)}</del>
      <ArrowRight />
      <ins title={t("became")}>{now}</ins>
    </span>
  );
}

/** Old and new values. With `fresh` there were no old ones to speak of. */
export function Differences({ fields, fresh }: { fields: FieldChange[]; fresh?: boolean }): ReactNode {
  return (
    <Facts
      facts={fields.map((change) => [
        fieldName.or(change.field),
        <Difference key={change.field} change={change} fresh={fresh} />,
      ])}
    />
  );
}

/** For these the action says it all. */
const SELF_EVIDENT: ChangeView["action"][] = ["enable", "disable", "resume", "delete", "restore"];

export function Changes({ schedule: { id, timezone } }: { schedule: ScheduleView }): ReactNode {
  return (
    <Feed query={useFeed<ChangeView>(`schedules/${id}/changes`)}>
      {(changes) => (
        <ol className="changes">
          {changes.map(({ at, actor, action, run_id, fields }) => (
            <li key={[at, action, run_id].join()}>
              <div className="row wrapping">
                <strong>{changeName(action)}</strong>
                <span className="muted">{actor}</span>
                {run_id !== null && (
                  <Link to={`/runs/${run_id}`} className="link">
                    {common("run", { id: run_id })}
                  </Link>
                )}
                <span className="muted grow figure">
                  <Moment at={at} zone={timezone} />
                </span>
              </div>
              {fields.length > 0 && !SELF_EVIDENT.includes(action) && (
                <Differences fields={fields} fresh={action !== "edit"} />
              )}
            </li>
          ))}
        </ol>
      )}
    </Feed>
  );
}
