// The part of third_party/dagre.esm.js that the console uses.

declare module "*/dagre.esm.js" {
  export class Graph {
    constructor(options: { multigraph: boolean });
    setGraph(options: { nodesep: number; edgesep: number; ranksep: number }): this;
    setNode(key: string, node: { width: number; height: number }): this;
    setEdge(from: string, to: string, edge: { width?: number; height?: number; weight: number }, name: string): this;
    /** The size of the whole, once it is laid out. */
    graph(): { width: number; height: number };
  }

  /** Writes x and y into each node and edge that the graph was given, and points into each edge. */
  export function layout(graph: Graph): void;
}
