import { NativeSelect } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { type ReactNode, useState } from "react";
import type { ScheduleList } from "../../src/model/views/schedules.ts";
import { send } from "../api/client.ts";
import { useAction, useResource } from "../api/queries.ts";
import type { PartProps } from "../form/draft.ts";
import { withFreeKey } from "../schedules/keys.ts";
import { MultiPicker } from "../ui/Picker.tsx";
import { t, whenName } from "./words.ts";

// The parts of the schedule form that name other schedules.

/** No key holds a line break, so this marks the id of a schedule that has no key. */
const KEYLESS = "\n";

function Keys({ form, name, hint }: PartProps & { name: "after" | "needs"; hint: string }): ReactNode {
  const [search, setSearch] = useState("");
  const [q] = useDebouncedValue(search, 200);
  const found = useResource<ScheduleList>("schedules", { q: q || undefined, limit: 100 }).data?.items;
  const options = found
    ?.filter(({ key }) => key === null || key !== form.values.key)
    .map(({ id, key, name }) =>
      key === null
        ? { value: KEYLESS + id, label: name, hint: t("getsKey") }
        : { value: key, hint: name === key ? undefined : name },
    );

  // Schedules name each other by key, so one that has none gets it now.
  const giveKey = useAction(async (value: string) => {
    const keyless = found?.find(({ id }) => KEYLESS + id === value);
    if (!keyless) return;
    const key = await withFreeKey(keyless.name, (key) =>
      send("PATCH", `schedules/${keyless.id}`, { key }).then(() => key),
    );
    form.update((draft) => ({ ...draft, [name]: [...draft[name], key] }));
  });

  function choose(values: string[]): void {
    const keyless = values.find((value) => value.startsWith(KEYLESS));
    if (keyless) giveKey.mutate(keyless);
    else form.set({ [name]: values });
  }

  return (
    <MultiPicker
      {...form.field(name)}
      options={q === search ? options : undefined}
      description={hint}
      onSearch={setSearch}
      onChange={choose}
    />
  );
}

export function AfterFields({ form }: PartProps): ReactNode {
  return (
    <>
      <Keys form={form} name="after" hint={t("afterHint")} />
      <NativeSelect data={whenName.choices} {...form.text("when")} />
    </>
  );
}

export function NeedsField({ form }: PartProps): ReactNode {
  return <Keys form={form} name="needs" hint={t("needsHint")} />;
}
