package profile

import (
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/callgraph"
)

// evidence is what one profile says about a module.
type evidence struct {
	funcs   []observation
	sampled bool
	samples uint64
}

// An observation has blocks, or else work, which may be 0.
type observation struct {
	matched bool
	blocks  []uint64 // each block's count
	work    uint64   // the function's samples or instructions run
}

func newEvidence(m *ir.Module) *evidence { return &evidence{funcs: make([]observation, len(m.Funcs))} }

func (e *evidence) matched() (n int) {
	for i := range e.funcs {
		if e.funcs[i].matched {
			n++
		}
	}
	return n
}

func mass(runs []run) (sum uint64) {
	at := int32(0)
	for _, r := range runs {
		sum, at = addCapped(sum, uint64(r.heat)*uint64(r.end-at)), r.end
	}
	return sum
}

func merge(m *ir.Module, _ *callgraph.Graph, guess *Map, all []*evidence) *Map {
	h := &Map{funcs: make([][]run, len(m.Funcs)), total: guess.total}
	var instrs uint64
	for f := range h.funcs {
		instrs += uint64(len(m.Funcs[f].Instrs))
		h.funcs[f] = slices.Clone(guess.funcs[f])
		for b := range h.funcs[f] {
			h.funcs[f][b].heat /= 32
		}
		if slices.ContainsFunc(all, func(e *evidence) bool { return e.funcs[f].matched }) {
			h.matched++
		}
	}
	for _, e := range all {
		total := uint64(1)
		for f, o := range e.funcs {
			total = addCapped(total, o.work)
			at := int32(0)
			for b, count := range o.blocks {
				total, at = addCapped(total, count*uint64(h.funcs[f][b].end-at)), h.funcs[f][b].end
			}
		}
		whole := instrs * uint64(Mean) / uint64(len(all))
		for f, o := range e.funcs {
			expected := mass(guess.funcs[f])
			for b, r := range guess.funcs[f] {
				heat := scale(scale(o.work, whole, total), uint64(r.heat), expected+1)
				if o.blocks != nil {
					heat = scale(o.blocks[b], whole, total)
				}
				h.funcs[f][b].heat = toHeat(addCapped(uint64(h.funcs[f][b].heat), heat))
			}
		}
	}
	return h
}
