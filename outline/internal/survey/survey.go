// Package survey listens to the search for repeats, and sums up why code stays.
package survey

import (
	"cmp"
	"slices"
	"sync"

	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/repeat"
	"wasm-outline/outline/internal/unit"
	"wasm-outline/stringify"
)

// A Survey is a repeat.Listener for one search. Its zero value is ready to use.
type Survey struct {
	code *repeat.Index

	mu       sync.Mutex
	reasons  []repeat.Reason // by place
	refusals []Refusal       // the best that begins at each place
}

// A Refusal is a repeat that would have saved bytes but for a reason.
type Refusal struct {
	// Start is its first site.
	Start         unit.Stretch
	Length        int32
	Sites, Saving int
	Reason        repeat.Reason

	place int32
}

// Begin is for the search.
func (s *Survey) Begin(code *repeat.Index) {
	s.code = code
	s.reasons = slices.Repeat([]repeat.Reason{repeat.Unique}, code.Len())
	s.refusals = make([]Refusal, code.Len())
}

// Refused is for the search.
func (s *Survey) Refused(sites []int32, length int32, saving int, reason repeat.Reason) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, site := range sites {
		for place := site; place < site+length; place++ {
			s.reasons[place] = max(s.reasons[place], reason)
		}
	}
	r := Refusal{place: slices.Min(sites), Length: length, Sites: len(sites), Saving: saving, Reason: reason}
	old := &s.refusals[r.place]
	// Ties are broken in full, since refusals come in no fixed order.
	lead := cmp.Or(r.Saving-old.Saving, int(r.Length-old.Length), int(r.Reason)-int(old.Reason), r.Sites-old.Sites)
	if lead > 0 && reason != repeat.TooShort {
		*old = r
	}
}

// Bytes divides up the code of the unit that was searched, by reason.
func (s *Survey) Bytes(u *unit.Unit) (bytes [repeat.NumReasons]int) {
	code := s.code.Code
	for index := range u.Module.Funcs {
		f := &u.Module.Funcs[index]
		i, searched := slices.BinarySearch(code.Funcs, uint32(index))
		for at, in := range f.Instrs {
			reason := repeat.Immovable
			if searched && code.Symbols[int(code.Starts[i])+at] != stringify.Fixed {
				reason = s.reasons[int(code.Starts[i])+at]
			}
			bytes[reason] += binary.InstrSize(&f.Code, in)
		}
	}
	return bytes
}

// Largest returns the n refusals that promised most, but for those that overlap a larger one.
func (s *Survey) Largest(n int) (largest []Refusal) {
	all := slices.DeleteFunc(slices.Clone(s.refusals), func(r Refusal) bool { return r.Saving <= 0 })
	slices.SortStableFunc(all, func(a, b Refusal) int { return cmp.Compare(b.Saving, a.Saving) })
	shown := s.code.NewPlaces()
	for _, r := range all {
		if len(largest) < n && !shown.Overlaps(r.place, r.Length) {
			shown.Add(r.place, r.Length)
			r.Start = s.code.Locate(r.place)
			largest = append(largest, r)
		}
	}
	return largest
}
