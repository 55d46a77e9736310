package flow

// The control-flow graph, kept as lists of predecessors.

import (
	"slices"

	"wasm-outline/ir"
)

// A node is a basic block, or the point where a try picks a handler.
type node = int32

const nowhere node = -1

type edge struct {
	from node
	next int32 // the next edge into the same node, or -1
	// least is what crossing the edge adds to a Reach: the end of the loop on a
	// back edge, and the caught mark on an exception edge.
	least Reach
}

// A construct is an open block, loop, if or try.
type construct struct {
	label     node  // where a branch to it goes
	after     node  // where its end leads
	loopEnd   Reach // for a loop
	alternate node  // where the next arm comes from: an if's test or a try's dispatch
	handler   node  // where a throw in the current arm goes
	outer     node  // where a throw goes that a try does not catch
	op        ir.Opcode
}

type graph struct {
	firstEdge []int32 // by node
	edges     []edge
	nodeOf    []node // by instruction; set for local accesses only
	links     []int32
	open      []construct
}

func (g *graph) newNode() node {
	g.firstEdge = append(g.firstEdge, -1)
	return node(len(g.firstEdge) - 1)
}

func (g *graph) connect(from, to node, least Reach) {
	if to != nowhere {
		g.edges = append(g.edges, edge{from, g.firstEdge[to], least})
		g.firstEdge[to] = int32(len(g.edges) - 1)
	}
}

// follow returns a new node that is reached from one other.
func (g *graph) follow(from node) node {
	to := g.newNode()
	g.connect(from, to, 0)
	return to
}

func (g *graph) target(label uint32) *construct { return &g.open[len(g.open)-1-int(label)] }

func (g *graph) branch(from node, code *ir.Code, in ir.Instr) {
	for label := range code.Labels(in) {
		// A br_table names the same label many times.
		c := g.target(label)
		if c.label != nowhere && (g.firstEdge[c.label] < 0 || g.edges[g.firstEdge[c.label]].from != from) {
			g.connect(from, c.label, c.loopEnd)
		}
	}
}

func (g *graph) build(code *ir.Code) {
	g.firstEdge, g.edges, g.links = g.firstEdge[:0], g.edges[:0], code.Links(g.links)
	g.nodeOf = slices.Grow(g.nodeOf[:0], len(code.Instrs))[:len(code.Instrs)]
	g.open = append(g.open[:0], construct{label: nowhere, after: nowhere, handler: nowhere})
	here := g.newNode()
	for i, in := range code.Instrs {
		const control = ir.EffectStructure | ir.EffectBranch | ir.EffectEnds | ir.EffectCall
		g.nodeOf[i] = here
		switch effects := in.Op.Info().Effects; {
		case effects&control == 0:
		case effects&ir.EffectOpens != 0:
			here = g.enter(here, code, int32(i))
		case effects&ir.EffectStructure != 0:
			here = g.leave(here, in)
		default:
			handler := g.target(0).handler
			throws := in.Op.MayThrow() && handler != nowhere
			if throws {
				g.connect(here, handler, caught)
			}
			if effects&ir.EffectBranch != 0 {
				g.branch(here, code, in)
			}
			if effects&ir.EffectEnds != 0 {
				here = g.newNode()
			} else if throws || effects&ir.EffectBranch != 0 {
				here = g.follow(here)
			}
		}
	}
}

func (g *graph) enter(here node, code *ir.Code, i int32) node {
	in := code.Instrs[i]
	c := construct{op: in.Op, after: g.newNode(), handler: g.target(0).handler}
	c.label, c.outer = c.after, c.handler
	switch in.Op {
	case ir.OpLoop:
		here = g.follow(here)
		c.label, c.loopEnd = here, Reach(g.links[i])
	case ir.OpIf:
		c.alternate, here = here, g.follow(here)
	case ir.OpTry:
		c.handler = g.newNode()
		c.alternate = c.handler
	case ir.OpTryTable:
		c.handler = g.newNode()
		g.branch(c.handler, code, in)
		g.connect(c.handler, c.outer, 0)
	}
	g.open = append(g.open, c)
	return here
}

// leave ends an arm, and returns the node that the next instruction is in.
func (g *graph) leave(here node, in ir.Instr) node {
	c := g.target(0)
	g.connect(here, c.after, 0)
	if in.Op.Has(ir.EffectDivides) {
		c.op, c.handler = in.Op, c.outer
		return g.follow(c.alternate)
	}
	g.open = g.open[:len(g.open)-1]
	switch {
	case in.Op == ir.OpDelegate:
		g.connect(c.alternate, g.target(in.Index()).handler, 0)
	case c.op == ir.OpIf:
		g.connect(c.alternate, c.after, 0)
	case c.op == ir.OpTry || c.op == ir.OpCatch:
		g.connect(c.alternate, c.outer, 0)
	}
	return c.after
}
