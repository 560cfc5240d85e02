import { NativeSelect } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { RunFiles } from "../../src/model/views/output.ts";
import type { RunView } from "../../src/model/views/runs.ts";
import { apiUrl, pathOf } from "../api/client.ts";
import { useResource } from "../api/queries.ts";
import { common } from "../i18n/common.ts";
import { size } from "../i18n/format.ts";
import { Section } from "../ui/Page.tsx";
import { Table } from "../ui/Table.tsx";
import { t } from "./words.ts";

/** The files of the attempts that are over. It shows nothing for a run that has made none. */
export function Files({ run }: { run: RunView }): ReactNode {
  const over = [...new Set(run.attempts.filter((each) => each.ended_at).map((each) => each.number))];
  return over.length > 0 && <FilesOf key={over.length} id={run.id} attempts={over} />;
}

function FilesOf({ id, attempts }: { id: number; attempts: number[] }): ReactNode {
  const [attempt, setAttempt] = useState(attempts.at(-1));
  const path = `runs/${id}/files`;
  const files = useResource<RunFiles>(path, { attempt }).data?.items ?? [];
  // A run that failed with a file may have succeeded without one.
  const first = useResource<RunFiles>(path, { attempt: attempts[0] }).data?.items ?? [];
  if (files.length + first.length === 0 && attempt === attempts.at(-1)) return null;
  const choice = attempts.length > 1 && (
    <NativeSelect
      size="xs"
      aria-label={t("attempts")}
      data={attempts.map((n) => ({ value: String(n), label: common("attempt", { n }) }))}
      value={attempt}
      onChange={(event) => setAttempt(Number(event.currentTarget.value))}
    />
  );
  return (
    <Section title={t("files")} beside={choice}>
      <Table
        rows={files}
        rowKey={(file) => file.name}
        empty={<p className="muted">{t("noFiles")}</p>}
        columns={[
          {
            title: t("file"),
            least: 160,
            className: "wrap",
            cell: ({ name, withheld }) =>
              withheld ? (
                <>
                  {name} <span className="muted">{t("withheld")}</span>
                </>
              ) : (
                <a className="link" href={apiUrl(pathOf(path, name), { attempt })} download={name}>
                  {name}
                </a>
              ),
          },
          { title: t("size"), width: 120, className: "figure", cell: (file) => size(file.size) },
        ]}
      />
    </Section>
  );
}
