import type { ReactNode } from "react";
import { hasTicks } from "../../src/timing/spec.ts";
import { NeedsField } from "../flows/fields.tsx";
import { CheckFields } from "../triggers/fields.tsx";
import type { PartProps } from "./draft.ts";
import { FormFold } from "./FormFold.tsx";
import { t } from "./words.ts";

/** What a run waits for before it starts: other schedules, and a check. */
export function WaitFold({ form }: PartProps): ReactNode {
  const { needs, wait_for } = form.values;
  const ticks = hasTicks(form.values);
  const awaited = [ticks ? needs : [], wait_for ? wait_for.script_id || t("aCheck") : []].flat();
  return (
    <FormFold title={t("waitFor")} meaning={awaited.join(", ") || t("none")} open={awaited.length > 0}>
      {ticks && <NeedsField form={form} />}
      <CheckFields form={form} />
    </FormFold>
  );
}
