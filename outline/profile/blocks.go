package profile

// A function as a graph of blocks. A block is a run of instructions that ends
// with one that chooses or joins paths: any structure instruction but `block`,
// any branch, and any that never reaches the next. Calls do not end one.
// After the last block comes an empty one, the exit.
//
// Saved profiles depend on this division: see counters.go.

import "wasm-outline/ir"

// A cfg holds one function's blocks at a time, reusing its slices.
type cfg struct {
	f     *ir.Func
	start []int32 // by block: its first instruction; ends with the exit's, twice
	first []int32 // by block: its first entry in succ; one more at the end
	// succ lists each block's distinct successors. Where the last instruction can
	// fall through, the next block comes first. A try_table has edges to
	// its handlers; no edge leads to a legacy catch.
	succ []int32

	open   []construct
	labels []label
}

type construct struct {
	label int32
	skip  int32 // the label of the second arm, or none
}

type label struct {
	block int32
	from  int32 // 1 + the latest block with an edge to it
}

const none = -1

// exit returns the index of the exit, which is also the number of other blocks.
func (g *cfg) exit() int32 { return int32(len(g.start) - 2) }

func (g *cfg) instrs(b int32) []ir.Instr { return g.f.Instrs[g.start[b]:g.start[b+1]] }

func (g *cfg) last(b int32) ir.Instr { return g.f.Instrs[g.start[b+1]-1] }

func (g *cfg) successors(b int32) []int32 { return g.succ[g.first[b]:g.first[b+1]] }

// build divides f, a valid function with a body.
func (g *cfg) build(f *ir.Func) {
	g.f, g.start, g.first = f, append(g.start[:0], 0), append(g.first[:0], 0)
	g.succ, g.open, g.labels = g.succ[:0], g.open[:0], g.labels[:0]
	g.open = append(g.open, construct{g.newLabel(none), none})
	for i := range f.Instrs {
		in := &f.Instrs[i]
		switch effects := in.Op.Info().Effects; {
		case effects&(ir.EffectStructure|ir.EffectBranch|ir.EffectEnds) == 0:
		case in.Op == ir.OpBlock:
			g.open = append(g.open, construct{g.newLabel(none), none})
		default:
			g.link(*in, effects)
			g.start, g.first = append(g.start, int32(i+1)), append(g.first, int32(len(g.succ)))
		}
	}
	g.start, g.first = append(g.start, int32(len(f.Instrs))), append(g.first, int32(len(g.succ)))
	for i, to := range g.succ {
		if to < 0 {
			g.succ[i] = g.labels[^to].block
		}
	}
}

// link adds the edges of the block that ends with in. Until build resolves it,
// an edge to a label is that label's complement.
func (g *cfg) link(in ir.Instr, effects ir.Effect) {
	next, top := int32(len(g.start)), len(g.open)-1
	if effects&(ir.EffectEnds|ir.EffectDivides) == 0 {
		g.succ = append(g.succ, next)
	}
	jump := func(l int32) {
		if g.labels[l].from != next {
			g.labels[l].from, g.succ = next, append(g.succ, ^l)
		}
	}
	if effects&ir.EffectBranch != 0 || in.Op == ir.OpTryTable {
		for depth := range g.f.Labels(in) {
			jump(g.open[top-int(depth)].label)
		}
	}
	switch c := &g.open[top]; {
	case effects&ir.EffectReturn != 0:
		jump(g.open[0].label)
	case in.Op == ir.OpLoop:
		g.open = append(g.open, construct{g.newLabel(next), none})
	case in.Op == ir.OpIf:
		skip := g.newLabel(none)
		jump(skip)
		g.open = append(g.open, construct{g.newLabel(none), skip})
	case effects&ir.EffectOpens != 0:
		g.open = append(g.open, construct{g.newLabel(none), none})
	case effects&(ir.EffectDivides|ir.EffectCloses) != 0:
		if c.skip != none {
			g.labels[c.skip].block, c.skip = next, none
		}
		if effects&ir.EffectDivides != 0 {
			jump(c.label)
			break
		}
		if g.labels[c.label].block == none {
			g.labels[c.label].block = next
		}
		g.open = g.open[:top]
	}
}

func (g *cfg) newLabel(block int32) int32 {
	g.labels = append(g.labels, label{block: block})
	return int32(len(g.labels) - 1)
}
