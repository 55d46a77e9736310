package sourcemap

// Moving segments with their code.

import (
	"sort"

	"wasm-outline/internal/debuginfo/internal/codemap"
)

// Move returns segments that give each instruction the position that its old
// offset had, and helpers none. newStart is the new file offset of address 0.
func (m *Map) Move(code *codemap.Map, newStart uint32) []Segment {
	w := mover{old: m.Segments, out: make([]Segment, 0, len(m.Segments)), current: -1}
	for i := range code.New {
		if f := &code.New[i]; f.Old == nil {
			w.begin(-1, newStart+f.New[0])
		} else {
			w.function(f, code.Start, newStart)
		}
	}
	return w.out
}

// Shift returns the segments for code that has moved as a whole.
func (m *Map) Shift(oldStart, newStart uint32) []Segment {
	var out []Segment
	for _, s := range m.Segments {
		if s.Offset >= oldStart {
			s.Offset += newStart - oldStart
			out = append(out, s)
		}
	}
	return out
}

type mover struct {
	old, out []Segment
	current  int // the old segment that the last new one copies, or -1
}

func (w *mover) function(f *codemap.Func, oldStart, newStart uint32) {
	at := sort.Search(len(w.old), func(i int) bool { return w.old[i].Offset > oldStart+f.Old[0] }) - 1
	calls := f.HelperCalls
	for mark, addr := range f.Old[:len(f.Old)-1] {
		for at+1 < len(w.old) && w.old[at+1].Offset <= oldStart+addr {
			at++
		}
		if len(calls) > 0 && int(calls[0]) == mark {
			// If the first instruction that the site replaced has no position, take the next that has.
			calls = calls[1:]
			end := oldStart + f.Old[f.NextOld(mark)]
			for at+1 < len(w.old) && w.old[at+1].Offset < end && (at < 0 || w.old[at].Count == 0) {
				at++
			}
		}
		w.begin(at, newStart+f.New[mark])
	}
}

// begin gives the code from a new offset on the position of an old segment.
func (w *mover) begin(at int, offset uint32) {
	if at == w.current {
		return
	}
	w.current = at
	if at < 0 {
		w.out = append(w.out, Segment{Offset: offset})
		return
	}
	// Readers differ on which of the segments at one offset counts, so all are
	// kept, as far as that keeps the map in proportion.
	const maxAlike = 8
	first := at
	for first > 0 && at-first < maxAlike && w.old[first-1].Offset == w.old[at].Offset {
		first--
	}
	for _, s := range w.old[first : at+1] {
		s.Offset = offset
		w.out = append(w.out, s)
	}
}
