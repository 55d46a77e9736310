package previous

// Which new function is which old one. Names and indices are no guide: the first may
// be stripped, and the second shift or were renumbered.

import (
	"context"
	"slices"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
)

type matcher struct {
	*Advice
	new, old *side
	// same has, by new function, the diff against its counterpart.
	same [][]int32
	// unread are the pairs whose calls have not been followed yet.
	unread []Pair
}

// Match compares a module that is ready for its first round with an old output. Both must be valid.
func Match(ctx context.Context, m, old *ir.Module) (*Advice, error) {
	current := newSide(m)
	if err := parallel.Each(ctx, len(m.Funcs), func(f int) { current.read(uint32(f), 0) }); err != nil {
		return nil, err
	}
	// Each try mends one more level of nested helpers. The guesses need not settle, so the best one stands.
	const mostTries = 5
	var best *matcher
	try := func(isHelper map[uint32]bool) *matcher {
		x := match(current, readOld(old, current, isHelper))
		if best == nil || x.found >= best.found {
			best = x
		}
		return x
	}
	known := map[uint32]bool{}
	for range mostTries {
		if surprising := try(known).judgeHelpers(known); !surprising || ctx.Err() != nil {
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if appended := best.appendedHelpers(); appended != nil {
		try(appended)
	}
	best.findSites()
	return best.Advice, nil
}

func match(new, old *side) *matcher {
	x := &matcher{
		Advice: &Advice{Old: old.Module, taken: make([]bool, len(old.Funcs))},
		new:    new, old: old, same: make([][]int32, len(new.Funcs)),
	}
	x.Grow(len(new.Funcs))
	// From the surest evidence to the weakest. Each pair tells of more, through its calls.
	x.pairEquals(true)
	x.pairExports()
	x.followCalls()
	x.pairEquals(false)
	x.pairSimilar()
	x.followCalls()
	for index, same := range x.same {
		x.tokens += len(new.skeletons[index].tokens)
		for _, j := range same {
			if j != None {
				x.found++
			}
		}
	}
	return x
}

// appendedHelpers returns a guess for a module that was not renumbered, in which all helpers come last. It is nil
// unless the present guesses nearly agree with that. They go wrong where a function's code is also part of others.
func (x *matcher) appendedHelpers() map[uint32]bool {
	// The helpers begin where those from there on outnumber the other functions by the most.
	helpers, lead, most, first := 0, 0, 0, len(x.old.Funcs)
	for f, k := range slices.Backward(x.old.skeletons) {
		if k.helper != nil {
			helpers, lead = helpers+1, lead+1
		} else {
			lead--
		}
		if lead > most {
			most, first = lead, f
		}
	}
	if most == helpers || most < helpers/2 {
		return nil
	}
	isHelper := map[uint32]bool{}
	for f := range x.old.Funcs {
		isHelper[uint32(f)] = f >= first
	}
	return isHelper
}

// judgeHelpers notes which old functions are helpers, by their callers, and reports whether any guess was wrong.
// A guess was right if the calls, or the expansions, are mostly found in the new code. One is often wrong where
// a helper is all of some function.
func (x *matcher) judgeHelpers(isHelper map[uint32]bool) (surprising bool) {
	support := map[uint32]int{}
	for index, f := range x.Funcs {
		if f.Old == None {
			continue
		}
		old := &x.old.skeletons[f.Old]
		found := slices.Repeat([]int{-1}, len(old.tokens))
		for _, j := range x.same[index] {
			if j != None {
				found[j] = 1
			}
		}
		for j, t := range old.tokens {
			if t.isCall() {
				support[old.callees[j]] += found[j]
			}
		}
		for _, s := range old.sites {
			for _, vote := range found[s.From:s.To] {
				support[s.helper.index] += vote
			}
		}
	}
	for f, votes := range support {
		isHelper[f] = (x.old.skeletons[f].helper != nil) != (votes < 0)
		surprising = surprising || votes < -1 // one call that an edit removed is no surprise
	}
	return surprising
}

// canPair reports whether two defined functions are free. Of the old ones, Align pairs the helpers.
func (x *matcher) canPair(p Pair) bool {
	defined := !x.new.Funcs[p.New].Imported() && !x.old.Funcs[p.Old].Imported()
	return defined && x.isFree(p) && x.old.skeletons[p.Old].helper == nil
}

func (x *matcher) pair(pairs ...Pair) {
	for _, p := range pairs {
		if x.canPair(p) {
			x.join(p)
			x.same[p.New] = diff(x.new.skeletons[p.New].tokens, x.old.skeletons[p.Old].tokens)
			x.unread = append(x.unread, p)
		}
	}
}

// free lists the functions of each side that have no counterpart yet. Those in tables come
// first, in the tables' order, which renumbering does not change.
func (x *matcher) free() (new, old []uint32) {
	list := func(s *side, isTaken func(f uint32) bool) (funcs []uint32) {
		listed := make([]bool, len(s.Funcs))
		add := func(f uint32) {
			if !listed[f] && !isTaken(f) && !s.Funcs[f].Imported() && s.skeletons[f].helper == nil {
				listed[f], funcs = true, append(funcs, f)
			}
		}
		for _, e := range s.Elems {
			for _, f := range e.Funcs {
				add(f)
			}
		}
		for f := range uint32(len(s.Funcs)) {
			add(f)
		}
		return funcs
	}
	return list(x.new, func(f uint32) bool { return x.Funcs[f].Old != None }),
		list(x.old, func(f uint32) bool { return x.taken[f] })
}

// pairEquals pairs functions with equal skeletons, in order, or only those that have no twin.
func (x *matcher) pairEquals(onlyUnique bool) {
	new, old := x.free()
	count, equals := map[uint64]int{}, map[uint64][]uint32{}
	for _, f := range new {
		count[x.new.skeletons[f].hash]++
	}
	for _, f := range old {
		hash := x.old.skeletons[f].hash
		equals[hash] = append(equals[hash], f)
	}
	for _, f := range new {
		hash := x.new.skeletons[f].hash
		if others := equals[hash]; len(others) > 0 && (!onlyUnique || len(others) == 1 && count[hash] == 1) {
			x.pair(Pair{f, others[0]})
			equals[hash] = others[1:]
		}
	}
}

// pairExports goes by names, but not by minified ones, which shift as indices do.
func (x *matcher) pairExports() {
	const longestMinified = 2
	old := map[string]uint32{}
	for _, e := range x.old.Exports {
		if e.Kind == ir.ExternFunc && len(e.Name) > longestMinified {
			old[e.Name] = e.Index
		}
	}
	for _, e := range x.new.Exports {
		if f, found := old[e.Name]; found && e.Kind == ir.ExternFunc {
			x.pair(Pair{e.Index, f})
		}
	}
}

// followCalls pairs the functions that a pair calls at the same place.
func (x *matcher) followCalls() {
	for len(x.unread) > 0 {
		votes := Votes{}
		for _, p := range x.unread {
			new, old := &x.new.skeletons[p.New], &x.old.skeletons[p.Old]
			for i, j := range x.same[p.New] {
				if j != None && new.tokens[i].isCall() && x.canPair(Pair{new.callees[i], old.callees[j]}) {
					votes[Pair{new.callees[i], old.callees[j]}]++
				}
			}
		}
		x.unread = nil
		x.pair(votes.Winners()...)
	}
}

// pairSimilar pairs functions by the runs of tokens that they share.
func (x *matcher) pairSimilar() {
	const length, mostHolders = telling / 2, 4
	new, old := x.free()
	holders := map[uint64][]uint32{}
	for _, f := range old {
		for _, hash := range runs(x.old.skeletons[f].tokens, length) {
			if list := holders[hash]; len(list) <= mostHolders && !slices.Contains(list, f) {
				holders[hash] = append(list, f)
			}
		}
	}
	votes := Votes{}
	for _, f := range new {
		for _, hash := range runs(x.new.skeletons[f].tokens, length) {
			for _, holder := range holders[hash] {
				votes[Pair{f, holder}]++
			}
		}
	}
	for _, p := range votes.Winners() {
		const leastShare = 4 // one run in so many
		if votes[p]*leastShare >= len(x.new.skeletons[p.New].tokens) {
			x.pair(p)
		}
	}
}
