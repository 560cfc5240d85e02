import { Button } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { FileCode, Plus } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import type { ScriptView } from "../../src/model/views/scripts.ts";
import { useAll } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { pageName } from "../i18n/common.ts";
import { FilterInput, useFilters } from "../ui/filters.tsx";
import { Page } from "../ui/Page.tsx";
import { Notice } from "../ui/Status.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Marked } from "../ui/Value.tsx";
import { grouped } from "./catalog.ts";
import { ScriptDetails } from "./ScriptDetails.tsx";
import { NewScript } from "./ScriptEditor.tsx";
import { t } from "./words.ts";

function Index({ scripts }: { scripts: ScriptView[] }): ReactNode {
  const [{ q }] = useFilters();
  const groups = grouped(scripts, q ?? "");
  return (
    <nav className="index" aria-label={pageName("scripts")}>
      <FilterInput search name="q" label={t("search")} />
      {groups.length === 0 && <p className="muted">{t("noMatch")}</p>}
      {groups.map(([group, members]) => (
        <Fragment key={group}>
          {group && <p className="muted cut">{`${group} · ${members.length}`}</p>}
          {members.map(({ id, title }) => (
            <Link key={id} to="/scripts" search={{ q, id }}>
              <span className="cut">
                <Marked text={group ? id.slice(group.length + 1) : id} part={q ?? ""} />
              </span>{" "}
              <span className="muted cut grow">
                <Marked text={title ?? ""} part={q ?? ""} />
              </span>
            </Link>
          ))}
        </Fragment>
      ))}
    </nav>
  );
}

function NewButton({ id = "" }: { id?: string }): ReactNode {
  return (
    useCan()("scripts") && (
      <Button renderRoot={(props) => <Link {...props} to="/scripts" search={{ new: id }} />} leftSection={<Plus />}>
        {t("new")}
      </Button>
    )
  );
}

function Chosen({ scripts }: { scripts: ScriptView[] }): ReactNode {
  const [{ id, new: named }] = useFilters();
  const trusted = useCan()("scripts");
  const script = scripts.find((each) => each.id === id);
  // If someone deletes the open script, what was typed in it stays on the screen.
  const [last, setLast] = useState(script);
  if (script && script !== last) setLast(script);
  const shown = last?.id === id ? (script ?? last) : script;
  if (named !== undefined && trusted)
    return (
      <div className="stack">
        <h2>{t("new")}</h2>
        <NewScript id={named} />
      </div>
    );
  if (shown)
    return (
      <>
        {!script && <Notice tone="warn">{t("gone")}</Notice>}
        <ScriptDetails key={shown.id} script={shown} />
      </>
    );
  if (!id) return <Empty icon={FileCode} title={t("choose")} hint={t("chooseHint")} />;
  return (
    <Empty icon={FileCode} title={t("unknown", { id })} hint={t("unknownHint")}>
      <NewButton id={id} />
    </Empty>
  );
}

export default function ScriptsPage(): ReactNode {
  const [filters] = useFilters();
  const chosen = (filters.id ?? filters.new) !== undefined;
  return (
    <Page flush title={pageName("scripts")} actions={<NewButton />}>
      <Loaded query={useAll<ScriptView>("scripts")}>
        {(scripts) => (
          <div className="split" data-chosen={chosen || undefined}>
            <Index scripts={scripts} />
            <div className="page-body">
              <Link to="/scripts" className="link narrow">
                {t("all")}
              </Link>
              <Chosen scripts={scripts} />
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
