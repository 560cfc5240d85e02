import { Button, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { RunView } from "../../src/model/views/runs.ts";
import { post } from "../api/client.ts";
import { useCan, useSession } from "../api/session.ts";
import { fieldName } from "../i18n/fields.ts";
import { dictionary } from "../i18n/language.ts";
import { FormProblem, useForm } from "../ui/form.tsx";
import { Facts, Section } from "../ui/Page.tsx";
import { Notice } from "../ui/Status.tsx";
import { Moment } from "../ui/Time.tsx";
import { isEmpty, Value } from "../ui/Value.tsx";

const t = dictionary("approval", {
  asks: ["Asked for by", "Кто просит"],
  until: ["Waits until", "Ждёт до"],
  approved: ["Approved by", "Кто одобрил"],
  rejected: ["Rejected by", "Кто отклонил"],
  when: ["Answered", "Когда"],
  approve: ["Approve", "Одобрить"],
  reject: ["Reject", "Отклонить"],
  own: ["You asked for this run, so someone else must answer.", "Этот запуск запросили вы, ответить должен другой."],
  changed: [
    "Its schedule or script was edited while this page was open.",
    "Пока страница была открыта, расписание или скрипт изменили.",
  ],
  seen: ["I have looked again", "Изменения просмотрены"],
});

/** The page follows the run, so an answer names the question that was there when the person began to read. */
function AnswerForm({ id, version }: { id: number; version: number }): ReactNode {
  const [seen, setSeen] = useState(version);
  const send = (verb: string) => (values: { note: string }) =>
    post(`runs/${id}/${verb}`, { note: values.note, version: seen });
  const form = useForm({ note: "" }, send("approve"), { disposable: true });
  const rejection = useForm({}, () => send("reject")(form.values), { disposable: true });
  if (seen !== version)
    return (
      <Notice tone="warn">
        <p>{t("changed")}</p>
        <Button variant="default" mt="xs" onClick={() => setSeen(version)}>
          {t("seen")}
        </Button>
      </Notice>
    );
  // There is no <form>, because Enter in the note must not approve.
  return (
    <>
      <TextInput {...form.text("note")} />
      <FormProblem form={form} />
      <FormProblem form={rejection} />
      <div className="row">
        <Button loading={form.pending} onClick={() => form.submit()}>
          {t("approve")}
        </Button>
        <Button variant="default" loading={rejection.pending} onClick={() => rejection.submit()}>
          {t("reject")}
        </Button>
      </div>
    </>
  );
}

/** The question with all that it is about, or its answer. */
export function Approval({ run }: { run: RunView }): ReactNode {
  const [may, own] = [useCan(run)("approve"), useSession().name === run.requested_by];
  const { approval, timezone } = run;
  if (!approval || !(approval.answer || approval.expires_at)) return null;
  const { answer, expires_at, version, labels } = approval;
  const moment = (at: string | null | undefined): ReactNode => at && <Moment at={at} zone={timezone} />;
  return (
    <Section title={fieldName("approval")}>
      <div className="card padded stack">
        <Facts
          facts={[
            [t("asks"), run.requested_by],
            [t("until"), moment(expires_at)],
            [t(answer?.approved ? "approved" : "rejected"), answer?.by],
            [t("when"), moment(answer?.at)],
            [fieldName("note"), answer?.note],
          ]}
        />
        {!answer && !isEmpty(run.params) && (
          <Facts
            facts={Object.entries(run.params).map(([name, value]) => [
              labels[name] ?? name,
              <Value key={name} value={value} />,
            ])}
          />
        )}
        {!answer &&
          may &&
          (own ? <p className="muted">{t("own")}</p> : <AnswerForm key={run.id} id={run.id} version={version} />)}
      </div>
    </Section>
  );
}
