import { NativeSelect, TagsInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { type ReactNode, useState } from "react";
import type { ScheduleList } from "../../src/model/views/schedules.ts";
import { useResource } from "../api/queries.ts";
import type { PartProps } from "../form/draft.ts";
import { FormFold } from "../form/FormFold.tsx";
import { t, whenName } from "./words.ts";

// The parts of the schedule form that name other schedules.

function Keys({ form, name, hint }: PartProps & { name: "after" | "needs"; hint: string }): ReactNode {
  const [search, setSearch] = useState("");
  const [q] = useDebouncedValue(search, 200);
  const found = useResource<ScheduleList>("schedules", { q: q || undefined, limit: 20 }).data?.items ?? [];
  const names = new Map(
    found.flatMap(({ key, name }) => (key === null || key === form.values.key ? [] : [[key, name] as const])),
  );
  return (
    <TagsInput
      data={[...names.keys()]}
      // The server has searched names too.
      filter={({ options }) => options}
      renderOption={({ option: { value } }) => (
        <span className="cut">
          {value} {names.get(value) !== value && <span className="muted">{names.get(value)}</span>}
        </span>
      )}
      splitChars={[]}
      description={hint}
      searchValue={search}
      onSearchChange={setSearch}
      {...form.field(name)}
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

export function NeedsFold({ form }: PartProps): ReactNode {
  const { needs } = form.values;
  return (
    <FormFold title={t("needsTitle")} meaning={needs.join(", ") || t("noNeeds")} open={needs.length > 0}>
      <Keys form={form} name="needs" hint={t("needsHint")} />
    </FormFold>
  );
}
