package pass

// A helper takes a frame. Some calls must not get one above them: those that a recursion goes
// through, and those whose frames an import counts (counted.go).

import (
	"context"

	"wasm-outline/internal/callgraph"
	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/unit"
)

const (
	// A recursion is to keep 70% of its depth. A helper's frame with a few values in it,
	// and spare locals, add under 30% of the sum to a frame of this many slots.
	largeFrame = 56
	// A cycle of more calls than this dilutes a helper's frame by the others.
	shortCycle = 3
)

// PinCalls marks the calls that must stay in their functions, and those on short cycles.
func PinCalls(ctx context.Context, u *unit.Unit) error {
	m := u.Module
	graph := func() *callgraph.Graph { return u.Input.CallGraph(m) }
	p := pinner{rule: u.Model.Recursion, counted: findCountedCalls(m, graph)}
	if p.rule != cost.MoveAnyCall {
		p.graph = graph()
		p.cycles = p.graph.ShortCycles(m, shortCycle)
	}
	return u.EachFunc(ctx, func() func(uint32) {
		return func(index uint32) {
			f, code := &u.Funcs[index], &m.Funcs[index]
			f.Recurs = p.cycles != nil && p.cycles.Through(index)
			smallFrame := cost.FrameSlots(m.NumLocals(code)) < largeFrame
			for at, in := range code.Instrs {
				if !in.Op.Has(ir.EffectCall) {
					continue
				}
				if mark := p.mark(index, in, smallFrame); mark != 0 {
					if f.Marks == nil {
						f.Marks = make([]unit.Mark, len(code.Instrs))
					}
					f.Marks[at] = mark
				}
			}
		}
	})
}

type pinner struct {
	rule    cost.Recursion
	counted *countedCalls
	// These are nil where any recursive call may move.
	graph  *callgraph.Graph
	cycles *callgraph.ShortCycles
}

func (p *pinner) mark(caller uint32, call ir.Instr, smallFrame bool) unit.Mark {
	direct := call.Op == ir.OpCall
	switch {
	case p.counted.has(call):
		return unit.Pinned
	case p.rule == cost.MoveAnyCall:
		return 0
	case p.rule == cost.KeepAllCycles && (!direct || p.graph.MayRecur(caller, call.Index())):
		return unit.Pinned
	case direct && p.graph.Recursive(caller, call.Index()):
		return unit.Pinned
	case !p.cycles.Has(caller, call):
		return 0
	case smallFrame:
		return unit.Pinned
	}
	return unit.OnCycle
}
