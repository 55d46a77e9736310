package callgraph

// Strongly connected components, by Tarjan's algorithm with an explicit stack.

import (
	"math"

	"wasm-outline/internal/slice"
)

// components returns each node's component, named by one of its nodes, and the
// nodes in an order that has each component after those that it reaches.
func components(edges [][]uint32) (component, order []uint32) {
	const finished = math.MaxUint32 // as a visit number, it lowers no other
	type frame struct{ node, next, low uint32 }
	var (
		path    []frame
		pending []uint32
		visit   = make([]uint32, len(edges))
		clock   uint32
	)
	component, order = make([]uint32, len(edges)), make([]uint32, 0, len(edges))
	enter := func(node uint32) {
		clock++
		visit[node] = clock
		path, pending = append(path, frame{node, 0, clock}), append(pending, node)
	}
	for root := range edges {
		if visit[root] == 0 {
			enter(uint32(root))
		}
		for len(path) > 0 {
			top := slice.Last(path)
			if out := edges[top.node]; int(top.next) < len(out) {
				to := out[top.next]
				top.next++
				if visit[to] == 0 {
					enter(to)
				} else {
					top.low = min(top.low, visit[to])
				}
				continue
			}
			slice.Pop(&path)
			if top.low < visit[top.node] {
				parent := slice.Last(path)
				parent.low = min(parent.low, top.low)
				continue
			}
			for visit[top.node] != finished {
				member := slice.Pop(&pending)
				visit[member], component[member], order = finished, top.node, append(order, member)
			}
		}
	}
	return component, order
}
