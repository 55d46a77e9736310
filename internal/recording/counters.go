package recording

// Where counters go, and how every block's count follows from them.
//
// The blocks are those of flow.Graph. One has a counter only where its count cannot
// be worked out from those before it: the entry, a loop that repeats, a handler, the
// targets of a br_table, and the side of a two-way branch that falls through. The
// other side is the difference, and a join is the sum. That is about one counter for
// each decision, the fewest that can tell paths apart, and no edge has to be split.
//
// A frame that a trap or an exception cuts short looks as if it had gone on,
// taking each branch. So counts can be a little too high, but never too low.
//
// These rules are part of version 1 of the file format.

import (
	"math"

	"wasm-outline/internal/scratch"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/flow"
)

// detail says which blocks of a function have counters.
type detail uint32

const (
	everyPath detail = iota
	loopsOnly        // the entry and the loops
	entryOnly
	notCounted // the function has no room even for that
	detailLevels
)

// counted returns, reusing buf, whether each block has a counter.
func counted(g *flow.Graph, d detail, buf []bool) []bool {
	has := scratch.Zeroed(buf, int(g.Exit())+1)
	has[0] = d < notCounted
	for b := range g.Exit() {
		op, successors := g.Last(b).Op, g.Successors(b)
		for i, s := range successors {
			switch {
			case s <= b:
				has[s] = has[s] || d <= loopsOnly
			case d != everyPath || len(successors) == 1:
			case op == ir.OpBrTable, op == ir.OpTryTable && i > 0, op != ir.OpTryTable && i == 0:
				// The first successor is the one that falls through, and the others of a try_table are handlers.
				has[s] = true
			}
		}
		if d == everyPath && (op == ir.OpCatch || op == ir.OpCatchAll) {
			has[b+1] = true
		}
	}
	return has[:g.Exit()]
}

// Blocks returns the count of every block of the function whose graph is g, and false
// if r has no counts or does not fit. Where r lacks some counters, a block is taken
// to run as often as the innermost loop around it, or else the entry.
func (r *Record) Blocks(g *flow.Graph) ([]uint64, bool) {
	d, counters := r.detail, r.Counts
	if d == notCounted {
		return nil, false
	}
	has, counts := counted(g, d, nil), make([]uint64, g.Exit()+1)
	for b := range has {
		if has[b] {
			if len(counters) == 0 {
				return nil, false
			}
			counts[b] = counters[0]
			counters = counters[1:]
		}
	}
	if d == everyPath {
		conserve(g, has, counts)
	} else {
		inherit(g, counts, has)
	}
	return counts[:len(has)], len(counters) == 0
}

// conserve works out the other counts: what enters a block also leaves it.
func conserve(g *flow.Graph, has []bool, counts []uint64) {
	exit := g.Exit()
	for b := range exit {
		passing, successors := counts[b], g.Successors(b)
		switch op := g.Last(b).Op; {
		case len(successors) < 2:
		case op == ir.OpBrTable:
			continue
		case op == ir.OpTryTable:
			successors = successors[:1]
		default:
			passing -= min(passing, counts[b+1])
			successors = successors[1:]
		}
		if len(successors) > 0 && successors[0] != exit && !has[successors[0]] {
			counts[successors[0]] = min(counts[successors[0]]+passing, math.MaxUint32)
		}
	}
}

// inherit gives each block the count of the innermost counted loop around it, or of the entry.
func inherit(g *flow.Graph, counts []uint64, has []bool) {
	lastTurn := make([]int32, g.Exit()+1) // by loop: the last block that branches to it
	for b := range g.Exit() {
		for _, s := range g.Successors(b) {
			if s <= b {
				lastTurn[s] = b
			}
		}
	}
	around := []int32{0}
	for b := int32(1); b < g.Exit(); b++ {
		for len(around) > 1 && lastTurn[*slice.Last(around)] < b {
			slice.Pop(&around)
		}
		if has[b] {
			around = append(around, b)
		}
		counts[b] = counts[around[len(around)-1]]
	}
}
