import { ActionIcon, Menu, VisuallyHidden } from "@mantine/core";
import { Ellipsis, type LucideIcon } from "lucide-react";
import type { Key, ReactNode } from "react";
import { common } from "../i18n/common.ts";

export interface Column<T> {
  /** None for a column of buttons. */
  title?: string;
  cell: (row: T) => ReactNode;
  width?: number | string;
  /** `wide` is left out on a phone; `figure` is aligned to the right. */
  className?: string;
}

interface TableProps<T> {
  rows: T[];
  rowKey: (row: T, index: number) => Key;
  columns: (Column<T> | false)[];
  empty?: ReactNode;
}

export function Table<T>({ rows, rowKey, columns, empty }: TableProps<T>): ReactNode {
  const shown = columns.filter((column) => column !== false);
  if (rows.length === 0) return empty;
  return (
    <table className="table">
      <thead>
        <tr>
          {shown.map(({ title, width, className }) => (
            <th key={title ?? ""} scope="col" className={className} style={{ width }}>
              {title ?? <VisuallyHidden>{common("actions")}</VisuallyHidden>}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={rowKey(row, index)}>
            {shown.map(({ title, cell, className }) => (
              <td key={title ?? ""} className={title ? className : "buttons"}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export interface Action {
  label: string;
  icon: LucideIcon;
  act: () => void;
  danger?: boolean;
}

/** With no action that is allowed, there is no menu. */
export function ActionMenu({ name, actions }: { name: string; actions: (Action | false)[] }): ReactNode {
  const offered = actions.filter((action) => action !== false);
  if (offered.length === 0) return null;
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <ActionIcon aria-label={common("actionsFor", { name })}>
          <Ellipsis />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        {offered.map(({ label, icon: Icon, act, danger }) => (
          <Menu.Item key={label} leftSection={<Icon />} c={danger ? "var(--bad)" : undefined} onClick={act}>
            {label}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
