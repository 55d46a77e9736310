package size

// Retained sizes. A node dominates another if it lies on every path from the
// root to it, so removing a node frees its subtree of the dominator tree.
//
// The tree is found by Lengauer and Tarjan's algorithm with path compression,
// in O(E log V) and without recursion.

import (
	"slices"

	"wasm-outline/internal/callgraph"
	"wasm-outline/internal/slice"
	"wasm-outline/ir/size/internal/static"
)

// findRetained fills in Retained and Dominator.
func (g *graph) findRetained(data *static.Result) {
	order, idom := dominators(g.edges, g.root())
	reached := make([]bool, len(g.edges))
	for _, node := range order {
		reached[node] = true
	}
	// Data goes piece by piece where its address is known and used, and else with its segment.
	bytes := make([]int, len(g.edges))
	for i := range g.funcs {
		bytes[i] = g.funcs[i].Bytes
	}
	for i, p := range data.Pieces {
		node := g.firstPiece + int32(i)
		if !p.Placed || !reached[node] {
			node = g.refs.Node(callgraph.Datas, uint32(p.Segment))
		}
		bytes[node] += p.Span.Len()
	}
	retained := make([]int, len(order))
	for v := len(order) - 1; v > 0; v-- {
		retained[v] += bytes[order[v]]
		retained[idom[v]] += retained[v]
	}
	for i := range g.funcs {
		g.funcs[i].Retained = g.funcs[i].Bytes
	}
	// nearest is the closest function at or above each node.
	nearest := make([]ID, len(order))
	nearest[0] = None
	for v := 1; v < len(order); v++ {
		nearest[v] = nearest[idom[v]]
		if g.isFunction(order[v]) {
			f := &g.funcs[order[v]]
			f.Retained, f.Dominator = retained[v], nearest[v]
			nearest[v] = f.ID
		}
	}
}

// dominators returns the nodes that root reaches, in depth-first order, and for
// each place in that order the place of its immediate dominator.
func dominators(edges [][]edge, root int32) (order, idom []int32) {
	order, parent, place := depthFirst(edges, root)
	n := int32(len(order))
	preds := make([][]int32, n)
	for v, node := range order {
		for _, e := range edges[node] {
			preds[place[e.to]] = append(preds[place[e.to]], int32(v))
		}
	}

	idom = make([]int32, n)
	semi, best, ancestor := make([]int32, n), make([]int32, n), make([]int32, n)
	// bucket[v] begins the list, linked by next, of those whose semidominator is v.
	bucket, next := make([]int32, n), make([]int32, n)
	for v := range n {
		semi[v], best[v], ancestor[v], bucket[v] = v, v, -1, -1
	}
	var path []int32
	// eval returns the node of least semidominator between v and the root of its forest.
	eval := func(v int32) int32 {
		path = path[:0]
		for u := v; ancestor[u] >= 0 && ancestor[ancestor[u]] >= 0; u = ancestor[u] {
			path = append(path, u)
		}
		for _, u := range slices.Backward(path) {
			if a := ancestor[u]; semi[best[a]] < semi[best[u]] {
				best[u] = best[a]
			}
			ancestor[u] = ancestor[ancestor[u]]
		}
		return best[v]
	}
	for w := n - 1; w > 0; w-- {
		for _, v := range preds[w] {
			semi[w] = min(semi[w], semi[eval(v)])
		}
		next[w], bucket[semi[w]] = bucket[semi[w]], w
		p := parent[w]
		ancestor[w] = p
		for v := bucket[p]; v >= 0; v = next[v] {
			idom[v] = eval(v)
			if semi[idom[v]] >= semi[v] {
				idom[v] = p
			}
		}
		bucket[p] = -1
	}
	for w := int32(1); w < n; w++ {
		if idom[w] != semi[w] {
			idom[w] = idom[idom[w]]
		}
	}
	return order, idom
}

// depthFirst returns the nodes in preorder, the place of each place's parent,
// and each node's place.
func depthFirst(edges [][]edge, root int32) (order, parent, place []int32) {
	type frame struct{ node, next int32 }
	order, parent, place = []int32{root}, []int32{0}, make([]int32, len(edges))
	for stack := []frame{{root, 0}}; len(stack) > 0; {
		top := slice.Last(stack)
		if int(top.next) == len(edges[top.node]) {
			slice.Pop(&stack)
			continue
		}
		to := edges[top.node][top.next].to
		top.next++
		if place[to] == 0 && to != root {
			place[to] = int32(len(order))
			order, parent = append(order, to), append(parent, place[top.node])
			stack = append(stack, frame{to, 0})
		}
	}
	return order, parent, place
}
