package callgraph

// Which functions never return. The answer is sound, not complete: an import,
// an indirect call and a recursive call are all taken to return.

import (
	"slices"

	"wasm-outline/internal/scratch"
	"wasm-outline/ir"
	"wasm-outline/ir/flow"
)

// spreadNoReturn looks again, callees first, at each function that calls one
// that never returns.
func (g *Graph) spreadNoReturn(m *ir.Module) {
	var reach reachability
	for _, f := range g.order {
		if !g.noReturn[f] && slices.ContainsFunc(g.direct[f], g.NoReturn) {
			g.noReturn[f] = !reach.returns(&m.Funcs[f], g.noReturn)
		}
	}
}

// reachability is the scratch space of returns.
type reachability struct {
	cfg     flow.Graph
	reached []bool // by block
}

// returns reports whether a path leads out of f, given which callees never return.
// One pass will do, since a back edge leads only to where the path has been.
func (r *reachability) returns(f *ir.Func, noReturn []bool) bool {
	cfg := &r.cfg
	cfg.Build(&f.Code)
	r.reached = scratch.Zeroed(r.reached, int(cfg.Exit()+1))
	r.reached[0] = true
	for b := flow.Block(0); b < cfg.Exit() && !r.reached[cfg.Exit()]; b++ {
		if !r.reached[b] || noReturn != nil && callsAny(cfg.Instrs(b), noReturn) {
			continue
		}
		for _, s := range cfg.Successors(b) {
			r.reached[s] = true
		}
		if cfg.Last(b).Op == ir.OpTry {
			for handler := range cfg.Handlers(cfg.Guard(b + 1)) {
				r.reached[handler] = true
			}
		}
	}
	return r.reached[cfg.Exit()]
}

func callsAny(code []ir.Instr, callees []bool) bool {
	return slices.ContainsFunc(code, func(in ir.Instr) bool { return in.Op.IsDirectCall() && callees[in.Index()] })
}
