import { Graph, layout } from "@dagrejs/dagre";

/** Past this many, a schedule gets one line, so that more of the graph is in sight. */
const MOST_IN_FULL = 12;
const FULL = { node: { width: 172, height: 44 }, nodesep: 10, ranksep: 44 };
const COMPACT = { node: { width: 128, height: 24 }, nodesep: 6, ranksep: 32 };

interface Point {
  x: number;
  y: number;
}

export type Shape = [id: number, after: number[], needs: number[]][];

export interface Drawing {
  width: number;
  height: number;
  compact: boolean;
  node: { width: number; height: number };
  /** By id, each node's top left corner. */
  corners: Map<number, Point>;
  edges: { from: number; to: number; needs: boolean; path: string }[];
}

/** Leaves each point level, so that lines meet the nodes squarely. */
const curve = ([first, ...rest]: Point[]): string =>
  rest.reduce((path, { x, y }, index) => {
    const from = (rest[index - 1] ?? first) as Point;
    const middle = (from.x + x) / 2;
    return `${path} C${middle},${from.y} ${middle},${y} ${x},${y}`;
  }, `M${first?.x},${first?.y}`);

/** From left to right, with each schedule beyond all that it waits for. */
export function draw(shape: Shape): Drawing {
  const compact = shape.length > MOST_IN_FULL;
  const { node, ...spacing } = compact ? COMPACT : FULL;
  const graph = new Graph().setGraph({ rankdir: "LR", ...spacing, edgesep: 6, ranker: "tight-tree" });
  const links = shape.flatMap(([to, after, needs]) =>
    [...after, ...needs].map((from) => ({ from, to, needs: needs.includes(from) })),
  );
  for (const [id] of shape) graph.setNode(String(id), { ...node });
  for (const { from, to } of links) graph.setEdge(String(from), String(to), {});
  layout(graph);

  const centre = (id: number): Point => graph.node(String(id));
  const corners = new Map(
    shape.map(([id]) => [id, { x: centre(id).x - node.width / 2, y: centre(id).y - node.height / 2 }]),
  );
  const edges = links.map((link) => {
    // Every other inner point lies in a column of nodes, where the line must keep to the gap that was left for it.
    const inner: Point[] = graph.edge(String(link.from), String(link.to)).points.slice(1, -1);
    const gaps = [centre(link.from), ...inner.filter((_, index) => index % 2 === 1), centre(link.to)];
    const points = gaps.flatMap(({ x, y }) => [-1, 1].map((side) => ({ x: x + (side * node.width) / 2, y })));
    return { ...link, path: curve(points.slice(1, -1)) };
  });
  return { width: graph.graph().width, height: graph.graph().height, compact, node, corners, edges };
}
