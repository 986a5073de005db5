// Package graph draws a workflow as nodes and edges, for people to look at.
//
// [Of] builds the [Graph], which the console lays out, and [Graph.Mermaid] writes it as a
// flowchart. How a step looks comes from the description of its kind in the package
// workflow, so a new kind needs no code here or in the console.
//
// A draft can be drawn however broken it is. These always hold: no two nodes have the same
// id, a node comes after its parent, and an edge joins two nodes of one parent.
//
// Start with graph.go. The nodes are made in nodes.go, and the edges in edges.go.
package graph
