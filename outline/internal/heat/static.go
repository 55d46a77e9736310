package heat

// The static estimate. A block's heat is its heat within its function (weigh.go)
// times the square root of the function's weight, which flows down the call graph.
//
// A caller passes on only its own weight to the power 2/3, since the guess gets less
// certain with each call. That way neither recursion nor a long chain of loops can
// make one corner of the module look like all of the work.
//
// Heat is then normalised, so that the module's average instruction has about Mean.
//
// The factors were chosen on 20 published parsers, codecs, interpreters and databases in
// C, C++, Rust and Go. docs/profiles.md says how well they predict ten others.

import (
	"context"
	"math/bits"
	"slices"

	"wasm-outline/internal/callgraph"
	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// Weights, against that of an exported function.
const (
	// The host, or a call that cannot be followed, may reach whatever is in a table.
	inTable = -3 * doubling
	// The start function and the constructors run once.
	runOnce = -5 * doubling
	// A call that is indirect or recursive is counted once more on each pass.
	passes = 2

	leastWeight = -6 * doubling
	mostWeight  = 12 * doubling
)

func static(ctx context.Context, m *ir.Module, g *callgraph.Graph) (*Map, error) {
	hints, err := binary.DecodeBranchHints(m)
	if err != nil {
		hints = nil // engines ignore damaged hints too
	}
	classes, signatures, isGo := classify(), callgraph.Signatures(m), looksLikeGo(m)
	funcs := make([]weighed, len(m.Funcs))
	err = parallel.For(ctx, len(m.Funcs), func() func(int) error {
		w := weigher{graph: g, classes: classes, signatures: signatures, funcs: uint32(len(m.Funcs)), isGo: isGo}
		return func(f int) error {
			if !m.Funcs[f].Imported() {
				w.hints = hints[uint32(f)]
				funcs[f] = w.weigh(&m.Funcs[f])
			}
			return nil
		}
	})
	if err != nil {
		return nil, err
	}

	h := &Map{funcs: make([][]run, len(m.Funcs)), total: len(m.Funcs) - m.NumImported(ir.ExternFunc)}
	shares := make([]uint64, len(m.Funcs))
	for f, weight := range weights(m, g, signatures, funcs) {
		h.funcs[f] = funcs[f].runs
		shares[f] = scale(work(h.funcs[f]), (unit + weight.squareRoot() + funcs[f].own).exp(), unit.exp())
		h.work += size(h.funcs[f]) * uint64(Mean)
	}
	total := roundedTotal(sum(shares), h.work)
	for f, runs := range h.funcs {
		factor := stretch(runs, scale(shares[f], h.work, total))
		for b := range runs {
			runs[b].heat = toHeat(factor.times(runs[b].heat))
		}
	}
	return h, nil
}

// roundedTotal moves the sum of all shares by up to 3%, so that its ratio to the work is a round number. A small
// edit then seldom changes that ratio, which would change the heat of every function a little.
func roundedTotal(total, work uint64) uint64 {
	const precision, keptBits = 1 << 24, 5
	mean := scale(total, precision, max(work, 1))
	step := uint64(1) << max(bits.Len64(mean)-keptBits, 0)
	return max(scale(mean/step*step+step/2, work, precision), 1)
}

// passedOn raises a caller's weight to the power 2/3.
func passedOn(weight level) level { return weight * 2 / 3 }

// weights returns each function's weight.
func weights(m *ir.Module, g *callgraph.Graph, signatures []uint32, funcs []weighed) []level {
	n := len(m.Funcs)
	roots, peers := make([]uint64, n), make([]uint64, len(m.Types))
	for f := range m.Funcs {
		if g.AddressTaken(uint32(f)) {
			roots[f] = (unit + inTable).exp()
			peers[signatures[m.Funcs[f].Type]]++
		}
	}
	for _, e := range m.Exports {
		if e.Kind != ir.ExternFunc {
			continue
		}
		roots[e.Index] = unit.exp()
		if slices.Contains([]string{"_initialize", "__wasm_call_ctors", "__wasm_apply_data_relocs"}, e.Name) {
			roots[e.Index] = (unit + runOnce).exp()
		}
	}
	if m.Start != nil {
		roots[*m.Start] += (unit + runOnce).exp()
	}

	// Weight that reaches a function too late for one pass waits for the next.
	incoming, bySignature := make([]uint64, n+len(m.Types)), make([]uint64, len(m.Types))
	weights := make([]level, n)
	for range passes {
		for _, f := range slices.Backward(g.BottomUp()) {
			weight := roots[f] + incoming[f]
			if s := signatures[m.Funcs[f].Type]; g.AddressTaken(f) {
				weight += bySignature[s] / peers[s] / 2 // half, since the host fills tables too
			}
			weights[f] = min(max(log(weight)-unit, leastWeight), mostWeight)
			incoming[f] = 0
			for _, c := range funcs[f].calls {
				incoming[c.target] += min(unit+passedOn(weights[f])+c.level, unit+mostWeight).exp()
			}
		}
		copy(bySignature, incoming[n:])
		clear(incoming[n:])
	}
	return weights
}
