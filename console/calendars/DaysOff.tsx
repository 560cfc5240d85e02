import { Checkbox, Input, NativeSelect } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { CalendarView } from "../../src/model/views/calendars.ts";
import { useAll } from "../api/queries.ts";
import type { PartProps } from "../form/draft.ts";
import { FormFold } from "../form/FormFold.tsx";
import { fieldName } from "../i18n/fields.ts";
import { Toggles } from "../ui/inputs.tsx";
import { dayOffName, t } from "./words.ts";

// The parts of the schedule form that concern working days.

/** No id begins like this. */
const IN_PLACE = "#";

export function DaysOff({ form }: PartProps): ReactNode {
  const { calendar, on_day_off, preset, team } = form.values;
  const ids =
    useAll<CalendarView>("calendars").data?.flatMap((each) =>
      !team || !each.team || each.team === team ? each.id : [],
    ) ?? [];
  const [inPlace] = useState(typeof calendar === "object" ? calendar : null);
  const chosen = typeof calendar === "string" ? calendar : calendar ? IN_PLACE : "";
  const choices = [
    { value: "", label: t("noCalendar") },
    ...(inPlace || chosen === IN_PLACE ? [{ value: IN_PLACE, label: t("inPlace") }] : []),
    ...[...new Set([...ids, ...(typeof calendar === "string" ? [calendar] : [])])].map((id) => ({
      value: id,
      label: id,
    })),
  ];
  const acts = !preset.working_days && (calendar !== null || on_day_off !== "skip");
  const meaning = [choices.find(({ value }) => value === chosen)?.label, ...(acts ? [dayOffName(on_day_off)] : [])];
  return (
    <FormFold
      title={t("daysOff")}
      meaning={meaning.join(" · ").toLowerCase()}
      open={calendar !== null || acts || Boolean(preset.working_days)}
    >
      <div className="fields">
        <NativeSelect
          data={choices}
          description={ids.length === 0 && t("makeOne")}
          {...form.text("calendar")}
          value={chosen}
          onChange={({ currentTarget: { value } }) =>
            form.set(
              value ? { calendar: value === IN_PLACE ? inPlace : value } : { calendar: null, on_day_off: "skip" },
            )
          }
        />
        {(acts || form.errorAt("on_day_off")) && (
          <NativeSelect data={dayOffName.choices} {...form.text("on_day_off")} />
        )}
      </div>
    </FormFold>
  );
}

const PLACES = [...Array.from({ length: 21 }, (_, index) => index + 1), -4, -3, -2, -1];

/** A monthly timing's days: `byDate`, or places among the working days. */
export function MonthDays({ form, byDate }: PartProps & { byDate: ReactNode }): ReactNode {
  const { days, working_days, ...rest } = form.values.preset;
  const places = working_days as number[] | undefined;
  return (
    <>
      <div className="calendar">
        {places ? (
          <Toggles
            label={fieldName("working_days")}
            error={form.errorAt("preset.working_days")}
            choices={[...new Set([...PLACES, ...places])].map((value) => ({
              value,
              label: value === -1 ? t("last") : String(value).replace("-", "−"),
            }))}
            value={places}
            onChange={(changed) => form.set({ preset: { ...rest, working_days: changed } })}
          />
        ) : (
          byDate
        )}
      </div>
      {places && <Input.Description>{t("placesHint")}</Input.Description>}
      <Checkbox
        label={t("byWorkingDays")}
        checked={places !== undefined}
        onChange={() =>
          form.set({ on_day_off: "skip", preset: { ...rest, ...(places ? { days: [1] } : { working_days: [-1] }) } })
        }
      />
    </>
  );
}
