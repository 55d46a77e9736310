package heat

// From what a profile saw to what the next run will do. Other input takes other paths,
// mostly near those that were seen, and samples miss whatever is brief or inlined. So
// each function, callers first, gets two kinds of heat:
//
//   - the counts of its blocks, where the profile has any;
//   - unplaced work, which is spread over all its blocks. That is its samples, an
//     allowance for its other paths, and the calls to it that the profile did not count.
//
// The profiles are then averaged, and a small share is left to the static estimate.

import (
	"slices"

	"wasm-outline/internal/callgraph"
	"wasm-outline/ir"
)

const (
	// One part in nearbyShare of a function's counted work may fall on any of its paths next time.
	nearbyShare = 8
	// One part in staticParts of all work is left to the static estimate, and one more for so many instructions.
	// The larger a program is, the less of it one input visits, and the more often a call misses the cache.
	staticParts, instrsPerPart, mostStaticParts = 32, 600_000, 8
	// Callers can ask at most one part in askedShare of all work of one function. That
	// work is a guess, and would otherwise grow with every call in a chain.
	askedShare = 256
	// A function without samples gets at most one part in unseenShare of one sample.
	unseenShare = 16
)

// inlinedBytes is the largest body that V8 inlines, charging its time to the caller.
const inlinedBytes = 500

// evidence is what one profile says about a module.
type evidence struct {
	funcs   []observation
	sampled bool
}

// An observation has blocks, or else work, which may be 0.
type observation struct {
	matched bool     // the profile is of this very function
	onStack bool     // of some sample
	blocks  []uint64 // each block's count
	work    uint64   // the function's samples, or the instructions that it ran
}

func newEvidence(m *ir.Module) *evidence { return &evidence{funcs: make([]observation, len(m.Funcs))} }

func matched(all ...*evidence) (n int) {
	for f := range all[0].funcs {
		if slices.ContainsFunc(all, func(e *evidence) bool { return e.funcs[f].matched }) {
			n++
		}
	}
	return n
}

// merge blends the evidence with guess, the static estimate.
func merge(m *ir.Module, g *callgraph.Graph, guess *Map, all []*evidence) *Map {
	h := guess.clone()
	h.matched = matched(all...)
	const hundredths = 100
	parts := min(hundredths+scale(h.work/uint64(Mean), hundredths, instrsPerPart), hundredths*mostStaticParts)
	staticShare := func(heat uint64) uint64 { return scale(heat, parts, hundredths*staticParts) }
	for _, runs := range h.funcs {
		for b := range runs {
			runs[b].heat = Heat(staticShare(uint64(runs[b].heat)))
		}
	}
	for _, e := range all {
		one, total := blend(m, g, guess, e)
		factor := ratio(scale(h.work-staticShare(h.work), 1<<32, max(1, total))) / ratio(len(all))
		for f, runs := range h.funcs {
			for b := range runs {
				runs[b].heat = toHeat(uint64(runs[b].heat) + factor.times(one.funcs[f][b].heat))
			}
		}
	}
	return h
}

// blend returns the heat by one profile, and its work, which the allowances
// have taken past the module's.
func blend(m *ir.Module, g *callgraph.Graph, guess *Map, e *evidence) (h *Map, total uint64) {
	works := make([]uint64, len(m.Funcs))
	for f, o := range e.funcs {
		works[f] = o.work
		for b, count := range o.blocks {
			works[f] = addCapped(works[f], count*uint64(guess.funcs[f][b].size))
		}
	}
	measured := max(1, sum(works))
	share := func(x uint64) uint64 { return scale(x, guess.work, measured) }

	h = guess.clone()
	// By function: the heat of the calls to it, and of those in functions that did work.
	calls, busyCalls := make([]uint64, len(m.Funcs)), make([]uint64, len(m.Funcs))
	for _, f := range slices.Backward(g.BottomUp()) {
		o, runs := e.funcs[f], h.funcs[f]
		if len(runs) == 0 {
			continue
		}
		expected := work(runs)
		asked := func(calls uint64) uint64 {
			return min(scale(calls, expected, uint64(max(1, runs[0].heat))), guess.work/askedShare)
		}
		var unplaced uint64
		switch {
		case o.blocks != nil:
			unplaced = share(works[f])/nearbyShare + asked(calls[f]-min(calls[f], share(o.blocks[0])))/2
		case e.sampled:
			unplaced = o.believed(expected+asked(calls[f])/2, share(1))
			if m.Funcs[f].Span.Len() <= inlinedBytes {
				unplaced += asked(busyCalls[f]) / 2
			}
		default: // it is new, or has been edited
			unplaced = max(share(works[f]), expected, asked(calls[f]))
		}

		// The static estimate often picks the wrong path, so it places only half.
		factor, even, at := stretch(runs, unplaced/2), unplaced/2/max(1, size(runs)), int32(0)
		for b := range runs {
			r := &runs[b]
			heat := factor.times(r.heat) + even
			if o.blocks != nil {
				heat = addCapped(heat, share(o.blocks[b]))
			}
			r.heat = toHeat(heat)
			for _, in := range m.Funcs[f].Instrs[at:r.end] {
				if in.Op.IsDirectCall() {
					calls[in.Index()] += uint64(r.heat)
					busyCalls[in.Index()] += uint64(r.heat) * min(1, o.work)
				}
			}
			at = r.end
		}
		total = addCapped(total, work(runs))
	}
	return h, total
}

// believed weighs a function's samples against the work expected of it, given
// the work that one sample stands for. It is the mean of a gamma prior after a
// Poisson count: with many samples it is theirs, and with few it is what was
// expected, so that a short profile does not call the rest cold.
func (o observation) believed(expected, sample uint64) uint64 {
	samples := o.work
	if o.onStack {
		samples++ // it did run, which most functions never do
	}
	perSample := scale(expected, sample, sample/unseenShare+expected+1)
	return scale(perSample, unseenShare*samples+1, unseenShare)
}
