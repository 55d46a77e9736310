// Package previous reads the release that was shipped last, as advice: which function is which,
// where the sites were, and what index each helper, global and local had. A pass that follows
// the advice spells unchanged code as it was spelt, so that a patch between the two is small.
//
// The passes still do their own analysis, and only prefer what was. So wrong advice can make
// the output larger, and never wrong. That is why hashes and guesses are good enough here.
//
// The advice comes in two steps. Before the rounds, Match compares skeletons, in which the old
// helpers are expanded (skeleton.go, match.go, sites.go). After them, the code has the old shape
// again, and Align compares it instruction by instruction (align.go).
package previous

import (
	"cmp"
	"maps"
	"slices"

	"wasm-outline/ir"
)

// None stands for the counterpart of something that is new.
const None = -1

// Advice is what an old module says about the one that is being changed.
type Advice struct {
	Old *ir.Module
	// Funcs has what is known of each function. Those that were added last may have no entry.
	Funcs []Func

	// found is how many of the new skeletons' tokens the old module has.
	found, tokens int
	taken         []bool // by old function: it has a counterpart
	sites         map[Span][]*Helper
	starts        map[int32]bool
}

// A Kinship says how much an old module has to teach.
type Kinship uint8

// The kinships, from the closest on.
const (
	Outlined Kinship = iota
	// Plain has the code, and no sites.
	Plain
	// Unrelated has so little of the code that it is another program.
	Unrelated
)

// Kinship returns that of the old module. Where no advice was read, nothing speaks against it.
func (a *Advice) Kinship() Kinship {
	switch {
	case a != nil && a.found < a.tokens/4:
		return Unrelated
	case a != nil && len(a.starts) <= a.tokens/1000: // a few of its own functions may pass for helpers
		return Plain
	}
	return Outlined
}

// A Func is the advice on one function.
type Func struct {
	// Old is its index in the old module, or None.
	Old int32
	// Spans says what each instruction was in the old skeleton. It holds from Match to the last round.
	Spans []Span
	// Instrs has each instruction's index in the old function, or None. It holds from Align on.
	Instrs []int32
}

// Of returns the advice on a function. There may be no advice at all.
func (a *Advice) Of(index uint32) Func {
	if a == nil || int(index) >= len(a.Funcs) {
		return Func{Old: None}
	}
	return a.Funcs[index]
}

// OldInstr returns the instruction that stood for one in the old module, if Align found any.
func (a *Advice) OldInstr(index uint32, at int) (old ir.Instr, found bool) {
	if f := a.Of(index); f.Instrs != nil && f.Instrs[at] != None {
		return a.Old.Funcs[f.Old].Instrs[f.Instrs[at]], true
	}
	return old, false
}

// A Pair is a new index and an old one.
type Pair struct{ New, Old uint32 }

// Votes counts the places that speak for each pair.
type Votes map[Pair]int

// Winners returns pairs that have no index in common, from the most votes down.
func (v Votes) Winners() (winners []Pair) {
	newTaken, oldTaken := map[uint32]bool{}, map[uint32]bool{}
	for _, p := range slices.SortedFunc(maps.Keys(v), func(a, b Pair) int {
		return cmp.Or(cmp.Compare(v[b], v[a]), cmp.Compare(a.New, b.New), cmp.Compare(a.Old, b.Old))
	}) {
		if !newTaken[p.New] && !oldTaken[p.Old] {
			newTaken[p.New], oldTaken[p.Old] = true, true
			winners = append(winners, p)
		}
	}
	return winners
}

// isFree reports whether neither function of a pair has a counterpart yet.
func (a *Advice) isFree(p Pair) bool { return a.Funcs[p.New].Old == None && !a.taken[p.Old] }

func (a *Advice) join(p Pair) { a.Funcs[p.New].Old, a.taken[p.Old] = int32(p.Old), true }

// Grow gives each of so many functions an entry.
func (a *Advice) Grow(funcs int) {
	for len(a.Funcs) < funcs {
		a.Funcs = append(a.Funcs, Func{Old: None})
	}
}
