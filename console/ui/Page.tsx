import { useDocumentTitle } from "@mantine/hooks";
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";

interface PageProps {
  title: string;
  /** The page above this one. */
  parent?: { to: string; name: string };
  beside?: ReactNode;
  actions?: ReactNode;
  /** For a list that runs from edge to edge. */
  flush?: boolean;
  children: ReactNode;
}

export function Page({ title, parent, beside, actions, flush, children }: PageProps): ReactNode {
  useDocumentTitle(`${title} · Tickwell`);
  return (
    <>
      <header className="page-head">
        <div className="page-title">
          {parent && (
            <Link to={parent.to} className="crumb cut" activeOptions={{ exact: true }}>
              {parent.name}
            </Link>
          )}
          <h1 className="cut">{title}</h1>
          {beside}
        </div>
        <div className="row">{actions}</div>
      </header>
      <div className={flush ? undefined : "page-body"}>{children}</div>
    </>
  );
}

export function Section({
  title,
  beside,
  children,
}: {
  title: string;
  beside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="section" aria-label={title}>
      <div className="section-head">
        <h2>{title}</h2>
        {beside}
      </div>
      {children}
    </section>
  );
}

export type Fact = [name: string, value: ReactNode];

/** Names and values. A fact with no value is left out. */
export function Facts({ facts }: { facts: Fact[] }): ReactNode {
  return (
    <dl className="facts">
      {facts
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

/** Secondary matter, folded until asked for. Its heading says what holds meanwhile. */
export function Fold({ title, meaning, open, children }: FoldProps): ReactNode {
  return (
    <details className="fold" open={open}>
      <summary>
        <span className="fold-title">{title}</span> <span className="muted cut">{meaning}</span>
      </summary>
      <div className="stack">{children}</div>
    </details>
  );
}

export interface FoldProps {
  title: string;
  meaning?: ReactNode;
  open?: boolean;
  children: ReactNode;
}
