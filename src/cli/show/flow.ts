import { groupBy } from "../../model/lists.ts";
import type { GraphView } from "../../model/views/flows.ts";
import { say } from "../language.ts";
import { printTable } from "../terminal/table.ts";
import { print, remark } from "../terminal/terminal.ts";
import { state } from "./words.ts";

type Node = GraphView["nodes"][number];

/** A longer chain goes on without moving further right. */
const MAX_INDENT = 12;
const MAX_NAMED = 3;

/** Each schedule stands once, under the last of those that it names. Its line says what else it waits for. */
export function printTree({ nodes, left_out }: GraphView, own_id: number): void {
  const places = new Map(nodes.map((node, index) => [node.id, index]));
  const parentOf = ({ after, needs }: Node): Node | undefined =>
    nodes[Math.max(-1, ...[...after, ...needs].map((id) => places.get(id) ?? -1))];
  const children = groupBy(nodes, parentOf);
  const rows: { node: Node; lines: string }[] = [];
  const visit = (node: Node, lines: string, indent: string): void => {
    rows.push({ node, lines });
    const below = children.get(node) ?? [];
    for (const child of below) {
      const [branch, trunk] = child === below.at(-1) ? ["└─ ", "   "] : ["├─ ", "│  "];
      visit(child, indent + branch, indent.length < MAX_INDENT * trunk.length ? indent + trunk : indent);
    }
  };
  for (const root of children.get(undefined) ?? []) visit(root, "", "");

  const names = (ids: number[]): string =>
    [
      ...ids.slice(0, MAX_NAMED).map((id) => nodes[places.get(id) ?? -1]?.key),
      ...(ids.length > MAX_NAMED ? [`+${ids.length - MAX_NAMED}`] : []),
    ].join(", ");
  const rule = ({ description, after, when, needs }: Node): string =>
    [
      description,
      after.length > 1 && `after: ${names(after)}`,
      when !== "succeeded" && `when: ${when}`,
      needs.length > 0 && `needs: ${names(needs)}`,
    ]
      .filter(Boolean)
      .join(" · ");
  print();
  printTable(rows, [
    {
      title: say("FLOW", "ЦЕПОЧКА"),
      cell: ({ node, lines }) => ({
        text: lines + (node.key ?? node.name),
        style: node.id === own_id ? "bold" : undefined,
      }),
      fit: "cut",
    },
    {
      title: say("STATE", "СОСТОЯНИЕ"),
      cell: ({ node }) => (node.state === "active" ? node.status && state(node.status) : state(node.state)),
    },
    { title: say("TIMING", "КОГДА"), cell: ({ node }) => rule(node), fit: "cut" },
  ]);
  if (left_out > 0) remark(say(`${left_out} more lie further off.`, `Не показано дальних расписаний: ${left_out}.`));
}
