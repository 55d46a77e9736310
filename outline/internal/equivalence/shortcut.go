package equivalence

// Carrying a claim past a whole construct at once. Every way to a label comes from within
// its construct, so a variable that is not written there holds what it did on the way in.

import "math/bits"

// A shortcut leads from the segment that begins at a label to one in which the construct was entered.
type shortcut struct {
	to       segment // noSegment if there is none
	old, new variableFilter
}

// A variableFilter has bit v%64 for each variable v of a set.
type variableFilter uint64

func filterOf(name uint32) variableFilter { return 1 << (name % 64) }

// shortcut returns the one for the label at which both sides have halted. The sides may
// have entered their constructs in different segments. Both of those dominate the label,
// so the later one lies within both constructs.
func (p *prover) shortcut() shortcut {
	entered := max(p.a.entry(p.a.label()).segment, p.b.entry(p.b.label()).segment)
	return shortcut{to: entered, old: p.a.writtenWithin(), new: p.b.writtenWithin()}
}

// writtenWithin returns the variables that the construct at the label writes. Only the
// frame's own count: it cannot reach its callers', and those of a helper die as that returns.
func (s *side) writtenWithin() variableFilter {
	f := s.code()
	return variableFilter(bits.RotateLeft64(uint64(f.writesIn[s.label()]), int(f.variables%64)))
}

// passes reports whether a value of a claim at a segment can take a shortcut, past some writes.
func (s *side) passes(v value, at, to segment, written variableFilter) bool {
	if v.segment() != at {
		return v.segment() <= to
	}
	return written&filterOf(v.number()) == 0 && !s.scratch.has(v.number())
}
