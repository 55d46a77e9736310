package heat

// A function's natural loops. They are not quite its loop instructions: a block
// inside one that cannot reach a back edge is an exit, and no part of the loop.
//
// A depth-first search orders the blocks and finds the back edges. Then each
// header, innermost first, claims the blocks that lead to its back edges; a
// union-find skips those already claimed, so the whole is nearly linear.

import (
	"slices"

	"wasm-outline/internal/scratch"
	"wasm-outline/internal/slice"
)

// maxDepth bounds the nesting that is told apart, and so each walk up a nest.
const maxDepth = 8

// A nest finds the loops of one function at a time. A loop is known by its
// header, the block through which it is entered.
type nest struct {
	cfg
	order []int32 // the blocks that can run, each before its successors, back edges aside
	nodes []node

	path           []visit
	preds, pending []int32
}

type node struct {
	rank   int32 // 1 + its place in order; 0 if no edge leads here
	edges  int32 // how many edges lead here
	outer  int32 // the innermost loop around it, not counting its own, or none
	depth  int32 // how many loops are around it, counting its own
	header bool

	preds  int32 // where they begin in nest.preds
	leader int32 // towards the outermost loop found around it so far
}

// A visit is a block on the search's path, and how many of its successors are left.
type visit struct{ block, left int32 }

// loop returns the innermost loop that b is part of, or none.
func (n *nest) loop(b int32) int32 {
	if n.nodes[b].header {
		return b
	}
	return n.nodes[b].outer
}

func (n *nest) isBackEdge(from, to int32) bool { return n.nodes[to].rank <= n.nodes[from].rank }

// findLoops fills order and nodes.
func (n *nest) findLoops() {
	if !n.search() {
		return
	}
	end := int32(0)
	for b := range n.nodes {
		end += n.nodes[b].edges
		n.nodes[b].preds, n.nodes[b].leader = end, int32(b)
	}
	n.preds = scratch.Zeroed(n.preds, int(end))
	for _, b := range n.order {
		for _, s := range n.Successors(b) {
			n.nodes[s].preds--
			n.preds[n.nodes[s].preds] = b
		}
	}
	for _, b := range slices.Backward(n.order) {
		if n.nodes[b].header {
			n.claim(b)
		}
	}
	for _, b := range n.order {
		v := &n.nodes[b]
		if v.outer != none {
			v.outer = n.loop(v.outer)
			v.depth = n.nodes[v.outer].depth
		}
		v.header = v.header && v.depth < maxDepth
		if v.header {
			v.depth++
		}
	}
}

// search orders the blocks, marks the headers, and reports whether there are any.
func (n *nest) search() (loops bool) {
	const onPath, finished = -1, -2
	n.nodes = scratch.Zeroed(n.nodes, int(n.Exit())+1)
	n.order = n.order[:0]
	n.path = n.path[:0]
	enter := func(b int32) {
		n.nodes[b].rank = onPath
		n.path = append(n.path, visit{block: b, left: int32(len(n.Successors(b)))})
	}
	enter(0)
	for len(n.path) > 0 {
		top := slice.Last(n.path)
		if top.left == 0 {
			n.nodes[top.block].rank = finished
			n.order = append(n.order, top.block)
			slice.Pop(&n.path)
			continue
		}
		top.left--
		s := n.Successors(top.block)[top.left]
		v := &n.nodes[s]
		v.edges++
		switch v.rank {
		case 0:
			enter(s)
		case onPath:
			v.header, loops = true, true
		}
	}
	slices.Reverse(n.order)
	for i, b := range n.order {
		n.nodes[b].rank, n.nodes[b].outer = int32(i+1), none
	}
	return loops
}

func (n *nest) predecessors(b int32) []int32 { return n.preds[n.nodes[b].preds:][:n.nodes[b].edges] }

func (n *nest) claim(header int32) {
	n.pending = n.pending[:0]
	for _, p := range n.predecessors(header) {
		if n.isBackEdge(p, header) {
			n.pending = append(n.pending, p)
		}
	}
	for len(n.pending) > 0 {
		b := n.leader(slice.Pop(&n.pending))
		// What comes before the header is a second way in, and no part of the loop.
		if n.nodes[b].rank > n.nodes[header].rank {
			n.nodes[b].outer, n.nodes[b].leader = header, header
			n.pending = append(n.pending, n.predecessors(b)...)
		}
	}
}

func (n *nest) leader(b int32) int32 {
	for n.nodes[b].leader != b {
		v := &n.nodes[b]
		v.leader = n.nodes[v.leader].leader
		b = v.leader
	}
	return b
}
