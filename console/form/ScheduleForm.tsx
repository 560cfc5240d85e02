import { Button } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { type ReactNode, useEffect, useRef } from "react";
import type { ScheduleView } from "../../src/model/views/schedules.ts";
import { common } from "../i18n/common.ts";
import { complaintAbout, FormProblem, reveal } from "../ui/form.tsx";
import { Deadlines } from "./Deadlines.tsx";
import type { PartProps } from "./draft.ts";
import { OnFailure } from "./OnFailure.tsx";
import { usePreview } from "./Preview.tsx";
import { What } from "./What.tsx";
import { When } from "./When.tsx";
import { Where } from "./Where.tsx";
import { t } from "./words.ts";

interface ScheduleFormProps extends PartProps {
  editing?: ScheduleView;
  back: string;
}

export function ScheduleForm({ form: plain, editing, back }: ScheduleFormProps): ReactNode {
  const preview = usePreview(plain.values, editing);
  const errorAt = (field: string): string | undefined => plain.errorAt(field) ?? complaintAbout(preview.refusal, field);
  const form: typeof plain = {
    ...plain,
    errorAt,
    field: (name) => ({ ...plain.field(name), error: errorAt(name) }),
    text: (name) => ({ ...plain.text(name), error: errorAt(name) }),
  };

  // A query may fail only because its database is down just now, which must not bar other edits.
  const blocked = preview.refusal !== null && form.values.kind !== "query";

  // A refused field may be folded away or scrolled out of sight.
  const element = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (!plain.error && !preview.refusal) return;
    const refused = element.current?.querySelector<HTMLElement>("[aria-invalid=true]");
    if (refused) reveal(refused, plain.error !== null);
  }, [plain.error, preview.refusal]);

  return (
    <form ref={element} className="form" onSubmit={form.submit}>
      <What form={form} editing={Boolean(editing)} />
      <When form={form} preview={preview} />
      {form.values.source !== "external" && <Where form={form} />}
      {form.values.source !== "external" && <OnFailure form={form} />}
      <Deadlines form={form} />
      <div className="form-foot stack">
        <FormProblem form={form} />
        <div className="row">
          <Button type="submit" loading={form.pending} disabled={blocked}>
            {editing ? common("save") : t("create")}
          </Button>
          <Button component={Link} to={back} variant="subtle">
            {common("cancel")}
          </Button>
        </div>
      </div>
    </form>
  );
}
