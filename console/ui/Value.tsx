import type { ReactNode } from "react";
import { isObject, type Json } from "../api/json.ts";
import { common } from "../i18n/common.ts";
import { Facts } from "./Page.tsx";
import { Table } from "./Table.tsx";

export const isEmpty = (value: unknown): boolean =>
  value == null || value === "" || (typeof value === "object" && Object.keys(value).length === 0);

/** Any value on one line. */
export function inWords(value: unknown): string {
  if (isEmpty(value)) return common("unset");
  if (typeof value === "boolean") return common(value ? "yes" : "no");
  if (Array.isArray(value)) return value.map(inWords).join(", ");
  if (!isObject(value)) return String(value);
  return Object.entries(value)
    .map(([name, each]) => `${name}: ${inWords(each)}`)
    .join("; ");
}

const MOST_COLUMNS = 8;

/** Params or a result: an object as a list of names, and rows as a table. */
export function Value({ value }: { value: unknown }): ReactNode {
  if (isEmpty(value)) return <span className="muted">—</span>;
  if (isObject(value))
    return <Facts facts={Object.entries(value).map(([name, each]) => [name, <Value key={name} value={each} />])} />;
  if (!Array.isArray(value) || !value.every(isObject))
    return <span className="mono wrap">{Array.isArray(value) ? inWords(value) : String(value)}</span>;
  const names = [...new Set(value.flatMap(Object.keys))];
  if (names.length > MOST_COLUMNS) return <Value value={Object.fromEntries(value.map((row, at) => [at + 1, row]))} />;
  const columns = names.map((title, at) => ({
    title,
    minor: at > 0,
    least: 100,
    cell: (row: Json) => <Value value={row[title]} />,
  }));
  return <Table rows={value} rowKey={(_, index) => index} columns={columns} />;
}

/** Text with the first occurrence of `part` marked, in any case. */
export function Marked({ text, part }: { text: string; part: string }): ReactNode {
  const at = part ? text.toLowerCase().indexOf(part.toLowerCase()) : -1;
  if (at < 0) return text;
  return (
    <>
      {text.slice(0, at)}
      <mark>{text.slice(at, at + part.length)}</mark>
      {text.slice(at + part.length)}
    </>
  );
}
