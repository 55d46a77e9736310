package naming

// What each slot is worth to a web.

import (
	"math"
	"math/bits"

	"wasm-outline/outline/internal/cost"
)

// A name is a slot as a context holds it: one byte. These two are no slot's.
const (
	unnamed = 0xff
	voting  = shortSlots // the web whose votes are being counted
)

func nameOf(slot int32) uint32 {
	switch {
	case slot == noSlot:
		return unnamed
	case isShort(slot):
		return uint32(slot)
	}
	return cost.OneByteIndices + uint32(slot)%(unnamed-cost.OneByteIndices)
}

// everyByte times a name gives a word that is full of it.
const everyByte = 0x01010101

// A use is a context that holds a web.
type use struct {
	entry      int32
	shape      uint8
	holes      uint8 // a bit for each of its names that is the web's
	neighbours neighbours
}

// mask returns a word with a byte of ones for each bit of the holes.
func (u use) mask() uint32 {
	const spread = 1 | 1<<7 | 1<<14 | 1<<21 // moves bit i to the lowest bit of byte i
	lowBits := (uint32(u.holes) * spread) & everyByte
	return lowBits * 0xff
}

// unnamedBytes returns a mask of the names that are unnamed.
func unnamedBytes(names uint32) uint32 {
	const topBits = everyByte << 7
	carries := (names &^ topBits) + everyByte // into the top bit of each byte whose other bits are all set
	lowBits := (carries & names & topBits) >> 7
	return lowBits * 0xff
}

// votes has the worth of each short slot.
type votes [cost.OneByteIndices]int32

func (v *votes) best(slots slotSet) int32 {
	best, most := int32(noSlot), int64(math.MinInt64)
	for slot := range slots.all {
		if worth := int64(v[slot]); worth > most {
			best, most = slot, worth
		}
	}
	return best
}

// A tally has, for one context, what the nearest neighbour with each name is worth.
// Worths count from a base, which rises past them all for the next context.
type tally struct {
	base  int64
	worth [cost.OneByteIndices]int64
}

// A context has a smaller share in the vote while some of its other webs are unnamed.
const unsureShare, sureShare = 4, 8

// vote counts the votes for a web, and leaves it named as voting.
func (s *solver) vote(w int32, v *votes) {
	s.rename(w, voting)
	for slot := range s.allowed[w].all {
		v[slot] = -s.weights.literal[slot] * s.accesses[w]
	}
	if int(w) < s.frame.params && isShort(w) {
		v[w] += copyCost
	}
	for _, u := range s.usesOf(w) {
		s.poll(u, v)
	}
}

// poll adds the votes of a context's neighbours that differ from it only in the web's
// slot. Its unnamed webs match anything. This is where naming spends its time.
func (s *solver) poll(u use, v *votes) {
	entries, hole := s.contexts.entries[u.shape], u.mask()
	own, position := entries[u.entry].names[current], entries[u.entry].position
	wild, shift := unnamedBytes(own), bits.TrailingZeros32(hole)&31
	share := int32(sureShare)
	if wild != 0 {
		share = unsureShare
	}
	weight := s.contexts.shapes[u.shape].weight * share
	// In the hole, only the top bit is compared: it tells a short slot or voting from the other names.
	compared := ^(hole | wild) | hole&(everyByte*cost.OneByteIndices)
	first, last := u.entry-int32(u.neighbours.earlier), u.entry+int32(u.neighbours.later)
	matches := s.filter(entries[first:last+1], own, compared)

	t, worths := &s.tally, &s.weights.worths
	t.base += matchWorth
	base := t.base
	for _, m := range matches {
		name, offset := (m.names>>shift)%cost.OneByteIndices, m.position-position
		if (m.names^name*everyByte)&hole != 0 {
			continue // it has several webs where this context has one
		}
		before := max(t.worth[name], base)
		distance := uint32(offset ^ (offset >> 31)) // its magnitude, to within one
		t.worth[name] = max(before, base+worths[bits.Len32(distance)])
		v[name] += int32(t.worth[name]-before) * weight
	}
	// A neighbour that has the same web matches whatever its slot is, so only what beats it counts.
	if anyway := t.worth[voting]; anyway > base {
		for _, m := range matches {
			name := (m.names >> shift) % cost.OneByteIndices
			v[name] -= int32(max(min(t.worth[name], anyway)-base, 0)) * weight
			t.worth[name] = 0
		}
	}
}

// A match is a context as one goroutine sees it.
type match struct {
	names    uint32
	position int32
}

// maxMatches is a power of two above the neighbours on both sides.
const maxMatches = 32

// filter returns the entries that agree with some names in the compared bits. Whether one
// does is a coin toss to a branch predictor, so the loop compiles to no branch but its own.
func (s *solver) filter(entries []entry, names, compared uint32) []match {
	found, ownFrom, ownBytes := uint(0), s.ownFrom, s.ownBytes
	for i := range entries {
		e, version := &entries[i], published
		if uint32(e.position-ownFrom) < ownBytes {
			version = current
		}
		m := match{e.names[version], e.position}
		s.matches[found%maxMatches] = m
		if (m.names^names)&compared == 0 {
			found++
		}
	}
	return s.matches[:found]
}

// A match is worth less for each bit that its distance takes.
const matchWorth, distanceBitCost = 80, 2
