import { NativeSelect, TagsInput } from "@mantine/core";
import type { ReactNode } from "react";
import { fieldName } from "../i18n/fields.ts";
import { span } from "../i18n/format.ts";
import { failureName, retryName } from "../i18n/terms.ts";
import { CountInput, SecondsInput, Toggles } from "../ui/inputs.tsx";
import { type Draft, NO_RETRY_DETAILS, type PartProps } from "./draft.ts";
import { FormFold } from "./FormFold.tsx";
import { t } from "./words.ts";

const USUAL_DELAY = 60;
const USUAL_CLASSES = failureName.keys.filter((name) => name !== "permanent");

function meaningOf({ retry_policy, retry_limit, retry_delay_seconds }: Draft): string {
  if (retry_policy === "inherit") return t("inherited");
  if (!retry_limit) return retryName(retry_policy).toLowerCase();
  return t("retries", { count: retry_limit, span: span((retry_delay_seconds ?? USUAL_DELAY) * 1000) });
}

/** A policy, with only the fields that it has a use for. */
function withPolicy(retry_policy: Draft["retry_policy"], { retry_limit, retry_delay_seconds }: Draft): Partial<Draft> {
  if (retry_policy === "custom") return { retry_policy, retry_limit: retry_limit ?? 3 };
  const counted = retry_policy === "transient";
  return {
    ...NO_RETRY_DETAILS,
    retry_policy,
    retry_limit: counted ? (retry_limit ?? 3) : null,
    retry_delay_seconds: counted ? (retry_delay_seconds ?? USUAL_DELAY) : null,
  };
}

export function OnFailure({ form }: PartProps): ReactNode {
  const { retry_policy, retry_on, retry_on_statuses } = form.values;
  const count = (changes: Partial<Draft>): void => {
    const next = { ...form.values, ...changes };
    const details = [
      next.retry_limit,
      next.retry_delay_seconds,
      ...Object.keys(NO_RETRY_DETAILS).map((name) => next[name as keyof Draft]),
    ];
    const policy = retry_policy === "transient" ? retry_policy : "custom";
    form.set({ ...changes, retry_policy: details.every((value) => value === null) ? "inherit" : policy });
  };
  return (
    <section>
      <FormFold title={t("onFailure")} meaning={meaningOf(form.values)} open={retry_policy !== "inherit"}>
        <div className="fields">
          <CountInput
            placeholder="0"
            {...form.field("retry_limit")}
            onChange={(retry_limit) => count({ retry_limit: retry_limit || null })}
          />
          <SecondsInput
            placeholder="1"
            {...form.field("retry_delay_seconds")}
            onChange={(retry_delay_seconds) => count({ retry_delay_seconds })}
          />
        </div>
        <FormFold
          title={t("moreRetry")}
          open={retry_policy === "never" || retry_policy === "transient" || retry_on !== null}
        >
          <NativeSelect
            data={retryName.choices}
            {...form.text("retry_policy")}
            onChange={(event) => form.set(withPolicy(event.currentTarget.value as Draft["retry_policy"], form.values))}
          />
          {retry_policy === "custom" && (
            <>
              <Toggles choices={failureName.choices} {...form.field("retry_on")} value={retry_on ?? USUAL_CLASSES} />
              <div className="fields">
                <CountInput allowDecimal placeholder="2" {...form.field("retry_backoff")} />
                <SecondsInput {...form.field("retry_max_delay_seconds")} />
              </div>
              <TagsInput
                label={fieldName("retry_on_statuses")}
                placeholder={t("enterHint")}
                error={form.errorAt("retry_on_statuses")}
                value={retry_on_statuses ?? []}
                onChange={(words) => form.set({ retry_on_statuses: words.length > 0 ? words : null })}
              />
            </>
          )}
        </FormFold>
      </FormFold>
    </section>
  );
}
