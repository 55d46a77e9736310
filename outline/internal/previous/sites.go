package previous

// Where the old sites were. The old skeletons are numbered end to end, and each
// instruction of the new code knows which of those tokens it stands for.

import (
	"slices"

	"wasm-outline/internal/pairing"
	"wasm-outline/ir"
	"wasm-outline/stringify"
)

// A Span is the old tokens from From up to To. That of an instruction which is no token is empty, and lies
// between two. The zero Span is that of what a helper has beside the code of its sites.
type Span struct{ From, To int32 }

// edited returns the Span of code that the old module did not have, or not in one piece.
func edited() Span { return Span{None, None} }

// Then returns the span of some code and the code that follows it.
func (s Span) Then(next Span) Span {
	switch {
	case s == Span{}:
		return next
	case next == Span{}:
		return s
	case s.To != next.From || s == edited():
		return edited()
	}
	return Span{s.From, next.To}
}

// IsOld reports whether the old module had the code as it is.
func (s Span) IsOld() bool { return s.From > 0 }

// Join returns the span of some instructions together.
func Join(spans []Span) (whole Span) {
	for i := 0; i < len(spans) && whole != edited(); i++ {
		whole = whole.Then(spans[i])
	}
	return whole
}

// A site is an old one.
type site struct {
	Span
	helper *Helper
}

func (s site) shifted(by int32) site {
	s.From, s.To = s.From+by, s.To+by
	return s
}

// A Helper is an old one.
type Helper struct {
	Signature Signature
	// Inner are the helpers that it calls, directly or not.
	Inner []*Helper
	index uint32
}

// A Signature counts a helper's parameters and results. The skeleton does not say which reads
// and writes of locals around a site belonged to it, but those decide the signature.
type Signature struct{ Params, Results int }

// BeganSite reports whether a site began where some code does.
func (a *Advice) BeganSite(s Span) bool { return a.starts[s.From] }

// Helpers returns the old helpers that stood for just these tokens, and have not been made again there.
func (a *Advice) Helpers(s Span) []*Helper { return a.sites[s] }

// findSites numbers the old tokens, and gives each new instruction its span.
func (x *matcher) findSites() {
	x.sites, x.starts = map[Span][]*Helper{}, map[int32]bool{}
	start := int32(1)
	for index := range x.Funcs {
		f, instrs, same := &x.Funcs[index], x.new.Funcs[index].Instrs, withoutScraps(x.same[index])
		f.Spans = slices.Repeat([]Span{edited()}, len(instrs))
		if f.Old == None {
			continue
		}
		last := Span{start, start}
		for i, in := range instrs {
			last.From = last.To
			if pairing.InSkeleton(in.Op) {
				last = edited()
				if same[0] != None {
					last = Span{start + same[0], start + same[0] + 1}
				}
				same = same[1:]
			}
			f.Spans[i] = last
		}
		old := &x.old.skeletons[f.Old]
		for _, s := range old.sites {
			s = s.shifted(start)
			x.starts[s.From] = true
			x.sites[s.Span] = append(x.sites[s.Span], s.helper)
		}
		start += int32(len(old.tokens)) + 1
	}
}

// DescribeHelper takes a new helper of so many instructions. From first on, they are a copy of code with these spans.
func (a *Advice) DescribeHelper(index uint32, instrs, first int, copied []Span) {
	a.Funcs[index].Spans = make([]Span, instrs)
	copy(a.Funcs[index].Spans[first:], copied)
}

// Made takes a site that has been chosen, so that no later round makes it again.
func (a *Advice) Made(index uint32, at, length int32, signature Signature) {
	span := Join(a.Funcs[index].Spans[at:][:length])
	if left := a.sites[span]; len(left) > 0 {
		i := max(slices.IndexFunc(left, func(h *Helper) bool { return h.Signature == signature }), 0)
		a.sites[span] = slices.Delete(left, i, i+1)
	}
}

// Rewrite takes a function whose sites have become calls. Each call stands for all that its site did.
func (a *Advice) Rewrite(index uint32, instrs []ir.Instr, edits []stringify.Edit) {
	old, spans, done := a.Funcs[index].Spans, make([]Span, 0, len(instrs)), int32(0)
	for _, e := range edits {
		spans = append(spans, old[done:e.At]...)
		whole := Join(old[e.At:][:e.Old])
		span := Span{whole.From, whole.From}
		for _, in := range instrs[len(spans):][:e.New] {
			span.From = span.To
			if in.Op == ir.OpCall {
				span = whole
			}
			spans = append(spans, span)
		}
		done = e.At + e.Old
	}
	a.Funcs[index].Spans = append(spans, old[done:]...)
}
