package size

// The helpers that no unedited function gives away.

import (
	"maps"
	"slices"

	"wasm-outline/internal/slice"
)

// largestGuess is a size that few helpers exceed.
const largestGuess = 128

// guessHelpers looks for helpers among the callees of the edited functions.
func (builds *buildPair) guessHelpers() {
	old, new := builds[inOld], builds[inNew]
	for id, partner := range old.partner {
		if partner != None && !old.settled[id] && !old.isHelper[id] && !new.isHelper[partner] {
			builds.guessAmongCallees([2]ID{ID(id), partner})
		}
	}
	clear(old.expanded)
	clear(new.expanded)
}

// guessSmallHelpers is for a large change to a build that was renumbered. Most of the small functions that came or
// went with it, and that have several calls, are helpers. One that is not counts for its callers, which changed too.
func (builds *buildPair) guessSmallHelpers() {
	const largest = 64 // Above that, half are not.
	for side, b := range builds {
		if b.showsAllHelpers || !b.isOutlined && builds[1-side].isOutlined {
			continue
		}
		for id, partner := range b.partner {
			if partner == None && b.mayHelp[id] && b.sites[id] > 1 && b.Functions[id].Bytes <= largest {
				b.isHelper[id] = true
			}
		}
	}
}

// guessAmongCallees takes a callee for a helper if its expansion makes the edit much smaller. It also takes
// one that came, went or changed with the edit and that nothing else calls, since an edit may repeat some code.
func (builds *buildPair) guessAmongCallees(pair [2]ID) {
	// effects has what expanding each callee, with its partner, would add to the edit.
	effects, isPrivate := map[funcIn]int{}, map[funcIn]bool{}
	for side, caller := range pair {
		b := builds[side]
		for callee, times := range b.calleesThroughHelpers(caller) {
			key := funcIn{int32(side), callee}
			if side == inNew && b.partner[callee] != None {
				key = funcIn{inOld, b.partner[callee]}
			}
			if b.mayHelp[callee] && b.sites[callee] > 1 && callee != caller {
				effects[key] += (2*side - 1) * times * (b.inline(callee).operations - 1)
				isPrivate[key] = isPrivate[key] || !b.settled[callee] && times >= b.sites[callee]
			}
		}
	}
	edit := builds[inNew].expand(pair[inNew]).operations - builds[inOld].expand(pair[inOld]).operations
	take := func(callees ...funcIn) {
		for _, f := range callees {
			builds.markHelper(f)
			edit += effects[f]
			delete(effects, f)
		}
	}
	callees := slices.SortedFunc(maps.Keys(effects), builds.smallerFirst)
	for _, f := range callees {
		isSmall, isAlone := builds.function(f).Bytes <= largestGuess, builds[f.side].partner[f.id] == None
		tookCode := effects[f]*edit < 0 // The function lost what its callee has, or the reverse.
		if isPrivate[f] && (isSmall && (isAlone || edit != 0) || isAlone && tookCode) {
			take(f)
		}
	}
	callees = slices.DeleteFunc(callees, func(f funcIn) bool { return effects[f] == 0 })
	for _, guess := range append([][]funcIn{callees}, slices.Collect(slices.Chunk(callees, 1))...) {
		if rest := edit + slice.Sum(guess, func(f funcIn) int { return effects[f] }); 3*abs(rest) < 2*abs(edit) {
			take(guess...)
		}
	}
}

func abs(n int) int { return max(n, -n) }

// markHelper takes a function and its partner for helpers.
func (builds *buildPair) markHelper(f funcIn) {
	builds[f.side].isHelper[f.id] = true
	if other, partner := builds[1-f.side], builds[f.side].partner[f.id]; partner != None && other.mayHelp[partner] {
		other.isHelper[partner] = true
	}
}

// calleesThroughHelpers counts a function's calls, and those of the helpers that it calls directly.
func (b *build) calleesThroughHelpers(id ID) map[ID]int {
	counts := map[ID]int{}
	for callee, times := range b.Functions[id].callees {
		if !b.isHelper[callee] {
			counts[callee] += times
			continue
		}
		for inner, count := range b.Functions[callee].callees {
			if !b.isHelper[inner] {
				counts[inner] += times * count
			}
		}
	}
	return counts
}
