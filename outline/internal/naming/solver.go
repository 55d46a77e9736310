package naming

// The naming of one function, while all others stay as they are.

import (
	"cmp"
	"slices"

	"wasm-outline/internal/scratch"
	"wasm-outline/ir"
	"wasm-outline/ir/flow"
)

// A solver works on one frame after another. It is for one goroutine.
type solver struct {
	module   *ir.Module
	contexts *contexts
	weights  *weights
	// It alone changes the contexts in so many bytes from a position on.
	ownFrom  int32
	ownBytes uint32

	frame        *frame
	interference *flow.Interference
	// By web:
	accesses []int32
	allowed  []slotSet
	firstUse []int32
	uses     []use

	framer   framer
	unsorted []webUse
	order    []int32
	oldSlots []int32
	tally    tally
	matches  [maxMatches]match
}

type webUse struct {
	web int32
	use use
}

// load takes up the i-th frame.
func (s *solver) load(i int, fr *frame) {
	s.frame, s.interference = fr, fr.interference
	if s.interference == nil {
		_, s.interference, _ = s.framer.findWebs(s.module, fr.index) // it has succeeded before
	}
	s.accesses = scratch.Zeroed(s.accesses, len(fr.slotOf))
	for _, w := range fr.webOf {
		s.accesses[w]++
	}
	s.findAllowed()
	s.findUses(i)
}

// leastToCopy is the fewest accesses for which a parameter's value may move to a local.
const leastToCopy = 3

func (s *solver) movable(w int32) bool {
	return !s.frame.isFixed(w) && (int(w) >= s.frame.params || s.frame.mayCopy && s.accesses[w] >= leastToCopy)
}

func (s *solver) findAllowed() {
	fr := s.frame
	s.allowed = s.allowed[:0]
	var lastType ir.ValType
	var ofType, params slotSet
	for _, slot := range fr.slotOf {
		if t := fr.types[slot]; t != lastType {
			lastType, ofType = t, slotsOf(fr.types, t)
		}
		s.allowed = append(s.allowed, ofType)
	}
	for p := range int32(fr.params) {
		params.add(p)
	}
	// Only its own value is in a parameter at the start, even if that is copied away.
	for _, w := range fr.zeroed {
		s.allowed[w] = s.allowed[w].without(params)
	}
	for p := range int32(fr.params) {
		s.allowed[p] = s.allowed[p].without(params)
		s.allowed[p].add(p)
	}
}

// findUses lists the contexts of the i-th frame by web.
func (s *solver) findUses(i int) {
	s.firstUse, s.unsorted = scratch.Zeroed(s.firstUse, len(s.frame.slotOf)+1), s.unsorted[:0]
	for shape := range s.contexts.shapes {
		for access, p := range s.contexts.placementsOf(i, shape) {
			if p.entry != 0 {
				s.addUses(use{entry: p.entry, shape: uint8(shape), neighbours: p.neighbours}, p.webs(s.frame, access))
			}
		}
	}
	for w := range s.frame.slotOf {
		s.firstUse[w+1] += s.firstUse[w]
	}
	s.uses = scratch.Resize(s.uses, len(s.unsorted))
	for _, u := range s.unsorted {
		s.firstUse[u.web]--
		s.uses[s.firstUse[u.web]] = u.use
	}
}

func (s *solver) addUses(u use, webs []int32) {
	var done uint8
	for first, w := range webs {
		if done>>first&1 != 0 || !s.movable(w) {
			continue
		}
		u.holes = 0
		for j := first; j < len(webs); j++ {
			if webs[j] == w {
				u.holes |= 1 << j
			}
		}
		done |= u.holes
		s.unsorted = append(scratch.Room(s.unsorted, 1), webUse{w, u})
		s.firstUse[w]++
	}
}

func (s *solver) usesOf(w int32) []use { return s.uses[s.firstUse[w]:s.firstUse[w+1]] }

func (s *solver) rename(w int32, name uint32) {
	for _, u := range s.usesOf(w) {
		e, mask := &s.contexts.entries[u.shape][u.entry], u.mask()
		e.names[current] = e.names[current]&^mask | name*everyByte&mask
	}
}

func (s *solver) move(w, slot int32) {
	s.frame.slotOf[w] = slot
	s.rename(w, nameOf(slot))
}

// free returns those of the short slots that a web can have now.
func (s *solver) free(w int32) slotSet {
	var low, high uint64 // a shift by 64 or more gives 0
	slotOf := s.frame.slotOf
	for _, other := range s.interference.Of(w) {
		slot := uint32(slotOf[other])
		low |= 1 << slot
		high |= 1 << (slot - 64)
	}
	return s.allowed[w].without(slotSet{low, high})
}

// construct names a frame afresh. The most used webs choose first. One that finds no slot takes
// one from others, which choose again. If that goes on for long, the frame keeps the slots that it had.
func (s *solver) construct() {
	fr := s.frame
	old := append(s.oldSlots[:0], fr.slotOf...)
	s.oldSlots = old
	s.order = s.order[:0]
	for w := int32(fr.params); int(w) < len(old); w++ {
		if isShort(old[w]) && !fr.isFixed(w) {
			s.move(w, noSlot)
			s.order = append(s.order, w)
		} else {
			s.move(w, old[w])
		}
	}
	slices.SortFunc(s.order, func(a, b int32) int { return int(cmp.Or(s.accesses[b]-s.accesses[a], a-b)) })
	var v votes
	for i, patience := 0, len(s.order)*5/4+8; i < len(s.order); i++ {
		w := s.order[i]
		free := s.free(w)
		if free.empty() && i < patience {
			free.add(s.vacate(w))
		}
		if free.empty() {
			for _, w := range s.order {
				s.move(w, old[w])
			}
			return
		}
		s.vote(w, &v)
		s.move(w, v.best(free))
	}
}

// vacate frees a slot for a web, or returns noSlot. It takes that of the webs
// which interfere with the fewest, since they will most likely find another.
func (s *solver) vacate(w int32) int32 {
	fr := s.frame
	var ease votes
	var kept slotSet
	for _, other := range s.interference.Of(w) {
		switch slot := fr.slotOf[other]; {
		case int(other) < fr.params || fr.isFixed(other):
			kept.add(slot)
		case isShort(slot):
			ease[slot] -= int32(len(s.interference.Of(other)))
		}
	}
	slot := ease.best(s.allowed[w].without(kept))
	for _, other := range s.interference.Of(w) {
		if slot != noSlot && fr.slotOf[other] == slot {
			s.move(other, noSlot)
			s.order = append(s.order, other)
		}
	}
	return slot
}

// improve moves each web in turn to its best slot.
func (s *solver) improve() {
	var v votes
	for w := range int32(len(s.frame.slotOf)) {
		if !s.movable(w) {
			continue
		}
		free := s.free(w)
		if free.empty() {
			continue
		}
		s.vote(w, &v)
		best := v.best(free)
		if slot := s.frame.slotOf[w]; isShort(slot) && v[slot] == v[best] {
			best = slot
		}
		if wanted := v.best(s.allowed[w]); !s.evict(w, wanted, v[wanted]-v[best]) {
			s.move(w, best)
		}
	}
}

// An eviction is not tried for more webs than maxEvicted, nor for less than
// leastGain for each of their accesses.
const (
	maxEvicted = 3
	leastGain  = 100
)

// evict gives a web a slot that others have, if it gains more than they lose by
// moving on. If not, the caller must name the web.
func (s *solver) evict(w, wanted, gain int32) bool {
	fr := s.frame
	if gain <= leastGain {
		return false
	}
	evicted, accesses := make([]int32, 0, maxEvicted), int32(0)
	for _, other := range s.interference.Of(w) {
		if fr.slotOf[other] != wanted {
			continue
		}
		accesses += s.accesses[other]
		if !s.movable(other) || len(evicted) == maxEvicted || accesses*leastGain > gain {
			return false
		}
		evicted = append(evicted, other)
	}
	s.move(w, wanted)
	var v votes
	for i, other := range evicted {
		free := s.free(other)
		if !free.empty() {
			s.vote(other, &v)
			best := v.best(free)
			gain += v[best] - v[wanted]
			s.move(other, best)
		}
		if free.empty() || gain <= 0 {
			for _, back := range evicted[:i+1] {
				s.move(back, wanted)
			}
			return false
		}
	}
	return true
}
