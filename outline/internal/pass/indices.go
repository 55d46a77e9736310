package pass

// Indices that stay the same from one release to the next. In any sorted order, one more helper
// shifts all that follow, and so changes each of their sites. Both functions here permute a list
// of things that are to have the indices from first on.

import (
	"math/bits"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/outline/internal/previous"
)

// keepPlaces gives each thing its index in the previous release, where it can. The others fill the gaps, in order.
func keepPlaces(things []uint32, first int, old previous.Votes) {
	oldIndex := map[uint32]int{}
	for _, p := range old.Winners() {
		oldIndex[p.New] = int(p.Old)
	}
	var others []uint32
	taken := make([]bool, len(things))
	for _, thing := range slices.Clone(things) {
		if index, found := oldIndex[thing]; found && first <= index && index < first+len(things) {
			things[index-first], taken[index-first] = thing, true
		} else {
			others = append(others, thing)
		}
	}
	for i := range things {
		if !taken[i] {
			things[i], others = others[0], others[1:]
		}
	}
}

// scatter needs no previous release. Each thing asks for indices in an order that a hash of its contents
// gives, and takes the first that is free. The most used choose first, so a newcomer moves only a few others.
func scatter(things []uint32, first int, uses []int, hashOf func(thing uint32) uint64) {
	choosers := slice.SortBy(slices.Clone(things), func(thing uint32) int { return -uses[thing] })
	taken := make([]bool, len(things))
	// A wish is an index modulo a power of two, so it stays the same when first or the length changes a little.
	modulus := uint64(1) << bits.Len(uint(len(things)))
	asked := map[uint64]uint64{} // equal things go on where the last one stopped
	for _, thing := range choosers {
		hash := previous.Mix(hashOf(thing), 0)
		for {
			asked[hash]++
			wish := previous.Mix(previous.Mix(hash, asked[hash]), 0) >> 32
			if i := (wish - uint64(first)) % modulus; i < uint64(len(things)) && !taken[i] {
				things[i], taken[i] = thing, true
				break
			}
		}
	}
}
