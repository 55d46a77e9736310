package equivalence

import (
	"math/bits"

	"wasm-outline/internal/scratch"
)

// A pairSet is a hash set of pairs that are not both zero, with linear probing.
type pairSet struct {
	slots [][2]value
	n     int
}

// The odd multipliers of Fibonacci hashing and of MurmurHash3's finalizer.
const (
	goldenRatio32 = 0x9e3779b9
	goldenRatio64 = 0x9e3779b97f4a7c15
	murmurMix     = 0xff51afd7ed558ccd
)

// reset empties the set, and makes room for about so many pairs.
func (s *pairSet) reset(room int) {
	s.slots = scratch.Zeroed(s.slots, 1<<bits.Len(uint(room)))
	s.n = 0
}

func (s *pairSet) insert(a, b value) (added bool) {
	if 4*(s.n+1) > 3*len(s.slots) {
		s.grow()
	}
	hash := (a ^ a>>29) * goldenRatio64
	hash = ((hash + b) ^ b>>31) * murmurMix
	for i := int(hash >> 33); ; i++ {
		switch slot := &s.slots[i&(len(s.slots)-1)]; *slot {
		case [2]value{}:
			*slot = [2]value{a, b}
			s.n++
			return true
		case [2]value{a, b}:
			return false
		}
	}
}

func (s *pairSet) grow() {
	old := s.slots
	s.slots, s.n = make([][2]value, 2*len(old)), 0
	for _, pair := range old {
		if pair != [2]value{} {
			s.insert(pair[0], pair[1])
		}
	}
}
