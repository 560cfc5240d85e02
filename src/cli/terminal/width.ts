import { loadStringWidth } from "../../packages/on-demand.cjs";

// Text measured in a terminal's cells, where a character may take two or none.

const PRINTABLE_ASCII = /^[ -~]*$/;

export const width = (value: string): number => (PRINTABLE_ASCII.test(value) ? value.length : loadStringWidth()(value));

/** The longest start of the text that fits. */
function head(value: string, room: number): string {
  let taken = "";
  for (const { segment } of new Intl.Segmenter().segment(value)) {
    if (width(taken + segment) > room) break;
    taken += segment;
  }
  return taken;
}

export function linesOf(value: string, room: number, fit: "cut" | "wrap" | undefined): string[] {
  if (width(value) <= room) return [value];
  if (fit === "cut") return [`${head(value, room - 1)}…`];
  const lines: string[] = [];
  for (let rest = value; rest; ) {
    const most = head(rest, room) || rest;
    const space = most.length < rest.length ? rest.lastIndexOf(" ", most.length) : -1;
    lines.push(space > 0 ? rest.slice(0, space) : most);
    rest = rest.slice(space > 0 ? space + 1 : most.length);
  }
  return lines;
}
