import { TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { span } from "../i18n/format.ts";
import { dictionary } from "../i18n/language.ts";
import { SecondsField } from "../ui/numbers.tsx";
import type { PartProps } from "./draft.ts";
import { FormFold } from "./FormFold.tsx";

const t = dictionary("deadlines", {
  title: ["Deadlines", "Сроки"],
  none: ["none", "нет"],
  by: ["by {{time}}", "до {{time}}"],
  within: ["within {{span}}", "в течение {{span}}"],
  slow: ["slow after {{span}}", "медленно после {{span}}"],
  wait: ["ping within {{span}}", "сигнал в течение {{span}}"],
  waitLabel: ["Wait for a ping", "Ждать сигнала"],
  waitHint: ["And never past the next tick.", "Но не дольше, чем до следующего срабатывания."],
  hint: [
    "A missed deadline needs attention, and can raise an alert. Nothing is stopped.",
    "Нарушенный срок попадает в обзор и может вызвать оповещение. Ничего не останавливается.",
  ],
});

export function Deadlines({ form }: PartProps): ReactNode {
  const { succeed_by, succeed_within_seconds: within, slow_after_seconds: slow, timeout_seconds, source } = form.values;
  const external = source === "external";
  const set = [
    external && t("wait", { span: span((timeout_seconds ?? 3600) * 1000) }),
    succeed_by && t("by", { time: succeed_by }),
    within && t("within", { span: span(within * 1000) }),
    slow && t("slow", { span: span(slow * 1000) }),
  ].filter(Boolean);
  return (
    <section>
      <FormFold title={t("title")} meaning={set.join(", ") || t("none")} open={set.length > 0}>
        <div className="fields">
          {external && (
            <SecondsField
              {...form.field("timeout_seconds")}
              placeholder="60"
              label={t("waitLabel")}
              description={t("waitHint")}
            />
          )}
          <TextInput type="time" {...form.text("succeed_by")} disabled={within !== null && !succeed_by} />
          <SecondsField {...form.field("succeed_within_seconds")} disabled={Boolean(succeed_by) && within === null} />
          <SecondsField {...form.field("slow_after_seconds")} />
        </div>
        <p className="muted">{t("hint")}</p>
      </FormFold>
    </section>
  );
}
