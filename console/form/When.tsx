import { Button, NativeSelect, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useRef, useState } from "react";
import { SCHEDULE_DEFAULTS, usualMissedPolicy, usualOverlap } from "../../src/model/schedules/defaults.ts";
import type { List } from "../../src/model/views/common.ts";
import { hasTicks } from "../../src/timing/spec.ts";
import { get } from "../api/client.ts";
import type { Json } from "../api/json.ts";
import { ASK_ONCE } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { DaysOff } from "../calendars/DaysOff.tsx";
import { DAY, span, toLocalInput } from "../i18n/format.ts";
import { kindName, missedName, overlapName } from "../i18n/terms.ts";
import { Toggles } from "../ui/inputs.tsx";
import { NumberField, SecondsField } from "../ui/numbers.tsx";
import { Picker } from "../ui/Picker.tsx";
import { type Draft, type PartProps, withUsualOverlap } from "./draft.ts";
import { FormFold } from "./FormFold.tsx";
import { PresetFields } from "./PresetFields.tsx";
import { Preview, type Previewed } from "./Preview.tsx";
import { WaitFold } from "./WaitFold.tsx";
import { t } from "./words.ts";

type Kind = Draft["kind"];

/** Each kind starts out valid, so that only the name and the script must be typed. */
const PRESETS: Record<Kind, Json> = {
  interval: { every_seconds: 900 },
  daily: { time: "09:00" },
  weekly: { time: "09:00", weekdays: [1] },
  monthly: { time: "09:00", days: [1] },
  cron: { cron: "0 9 * * 1-5" },
  mask: { minutes: "0" },
  rrule: { rrule: "FREQ=WEEKLY;INTERVAL=2", anchor: `${toLocalInput(Date.now() + DAY).slice(0, 10)}T09:00` },
  once: { at: `${toLocalInput(Date.now() + DAY).slice(0, 10)}T09:00` },
  on_start: {},
  after: {},
  manual: {},
  webhook: {},
  watch: {},
  query: { connection: "default", sql: 'select 9 as "Hour"', refresh_seconds: 60 },
};

/** The other kinds are offered on request. */
const EVERYDAY_KINDS: Kind[] = ["interval", "daily", "weekly", "monthly", "cron", "once"];

export function ZoneInput(props: {
  label: string;
  error?: string;
  placeholder?: string;
  value: string;
  onChange: (zone: string) => void;
}): ReactNode {
  const zones = useQuery({ queryKey: ["zones"], queryFn: () => get<List<string>>("zones"), ...ASK_ONCE });
  // The server also knows cities and old names that are not in its list.
  return <Picker free options={zones.data?.items} {...props} />;
}

function WindowFields({ form }: PartProps): ReactNode {
  return (
    <>
      <TextInput placeholder="09:00" {...form.text("window_start")} />
      <TextInput placeholder="18:00" {...form.text("window_end")} />
    </>
  );
}

/** Of the fine tuning, only the window applies to a job that runs elsewhere. */
function WindowFold({ form }: PartProps): ReactNode {
  const { window_start, window_end } = form.values;
  const meaning = window_start ? `${window_start}–${window_end ?? ""}` : t("allDay");
  return (
    <FormFold title={t("window")} meaning={meaning} open={Boolean(window_start || window_end)}>
      <div className="fields">
        <WindowFields form={form} />
      </div>
    </FormFold>
  );
}

function FineTuning({ form }: PartProps): ReactNode {
  const { window_start, window_end, jitter_seconds, missed_policy, overlap_policy, grace_seconds } = form.values;
  const meaning = [
    window_start ? `${window_start}–${window_end ?? ""}` : t("allDay"),
    jitter_seconds ? t("jitter", { span: span(jitter_seconds * 1000) }) : [],
    t("missedMeaning", { policy: missedName(missed_policy).toLowerCase() }),
    overlapName(overlap_policy).toLowerCase(),
  ];
  const { priority, partition, group } = form.values;
  const isSet =
    priority !== null ||
    partition ||
    group ||
    window_start ||
    jitter_seconds ||
    grace_seconds ||
    overlap_policy !== usualOverlap(form.values).overlap_policy;
  return (
    <FormFold title={t("fineTuning")} meaning={meaning.flat().join(" · ")} open={Boolean(isSet)}>
      <div className="fields">
        <WindowFields form={form} />
        <NativeSelect data={missedName.choices} {...form.text("missed_policy")} />
        <SecondsField placeholder={t("automatic")} {...form.field("grace_seconds")} />
        <NativeSelect data={overlapName.choices} {...form.text("overlap_policy")} />
        <SecondsField
          {...form.field("jitter_seconds")}
          value={jitter_seconds || null}
          onChange={(seconds) => form.set({ jitter_seconds: seconds ?? 0 })}
        />
        {missed_policy === "all" && <Limit form={form} name="missed_limit" />}
        {(overlap_policy === "queue" || overlap_policy === "allow") && <Limit form={form} name="queue_limit" />}
        <NumberField whole placeholder={t("automatic")} {...form.field("priority")} />
        <TextInput {...form.text("partition")} />
        <TextInput {...form.text("group")} />
      </div>
    </FormFold>
  );
}

function Limit({ form, name }: PartProps & { name: "missed_limit" | "queue_limit" }): ReactNode {
  const usual = { ...SCHEDULE_DEFAULTS, ...usualOverlap(form.values) }[name];
  return (
    <NumberField
      whole
      {...form.field(name)}
      placeholder={String(usual)}
      onChange={(limit) => form.set({ [name]: limit ?? usual })}
    />
  );
}

export function When({ form, preview }: PartProps & { preview: Previewed }): ReactNode {
  const { kind, preset, missed_policy } = form.values;
  const trusted = useCan({ team: null })("scripts");
  const [allKinds, setAllKinds] = useState(!EVERYDAY_KINDS.includes(kind));
  const isOffered = (each: Kind): boolean =>
    each === kind || EVERYDAY_KINDS.includes(each) || (allKinds && (trusted || each !== "query"));
  // A look at another kind loses nothing that was typed.
  const typed = useRef({ ...PRESETS });
  function choose([chosen = kind]: Kind[]): void {
    typed.current[kind] = preset;
    const policy = missed_policy === usualMissedPolicy(kind) ? usualMissedPolicy(chosen) : missed_policy;
    form.set(withUsualOverlap(form.values, { kind: chosen, preset: typed.current[chosen], missed_policy: policy }));
  }
  return (
    <section className="stack">
      <h2>{t("when")}</h2>
      <Toggles
        single
        label={t("repeats")}
        choices={kindName.choices.filter(({ value }) => isOffered(value))}
        value={[kind]}
        onChange={choose}
      >
        <Button variant="subtle" size="compact-sm" aria-expanded={allKinds} onClick={() => setAllKinds(!allKinds)}>
          {t(allKinds ? "fewerKinds" : "moreKinds")}
        </Button>
      </Toggles>
      <div className="timing">
        <div className="stack">
          {(trusted || kind !== "query") && <PresetFields key={kind} form={form} />}
          <ZoneInput {...form.field("timezone")} />
        </div>
        {(hasTicks(form.values) || kind === "on_start") && <Preview {...preview} />}
      </div>
      <div>
        {form.values.source === "external" ? <WindowFold form={form} /> : <FineTuning form={form} />}
        {(hasTicks(form.values) || form.values.calendar !== null) && <DaysOff form={form} />}
        {form.values.source !== "external" && (hasTicks(form.values) || kind === "after") && <WaitFold form={form} />}
      </div>
    </section>
  );
}
