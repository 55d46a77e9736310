package outline

// The survey: one more round, after the last, that takes nothing and only notes
// why each repeat that is left was refused.

import (
	"cmp"
	"context"
	"slices"

	"wasm-outline/ir/binary"
	"wasm-outline/stringify"
)

// A refusal is a repeat that would have saved bytes but for a reason.
type refusal struct {
	place, length int32
	sites, saving int
	reason        Reason
}

func (p *program) survey(ctx context.Context) error {
	r, e := p.newRound(len(p.stages)), p.explainer
	r.surveying = true
	seeds, err := r.index(ctx)
	if err != nil {
		return err
	}
	e.reasons, e.refusals = make([]Reason, len(r.code.Symbols)), make([]refusal, len(r.code.Symbols))
	if _, err := r.find(ctx, seeds); err != nil {
		return err
	}

	var bytes [numReasons]int
	for index := range p.m.Funcs {
		f := &p.m.Funcs[index]
		i, searched := slices.BinarySearch(r.code.Funcs, uint32(index))
		for at, in := range f.Instrs {
			reason := Immovable
			if searched {
				place := int(r.code.Starts[i]) + at
				if reason = e.reasons[place]; r.code.Symbols[place] == stringify.Fixed {
					reason = Immovable
				}
			}
			bytes[reason] += binary.InstrSize(&f.Code, in)
		}
	}
	e.Remaining = e.Remaining[:0]
	for reason, n := range bytes {
		if n > 0 {
			e.Remaining = append(e.Remaining, Remainder{Reason(reason), n})
		}
	}
	slices.SortStableFunc(e.Remaining, func(a, b Remainder) int { return cmp.Compare(b.Bytes, a.Bytes) })
	e.listRefusals(r)
	return nil
}

// listRefusals keeps the largest refusals, but for those that lie within a larger one.
func (e *explainer) listRefusals(r *round) {
	all := slices.DeleteFunc(e.refusals, func(x refusal) bool { return x.saving <= 0 })
	slices.SortStableFunc(all, func(a, b refusal) int { return cmp.Compare(b.saving, a.saving) })
	shown := make(bitset, len(r.code.Symbols)/64+1)
	e.Refused = nil
	for _, x := range all {
		if len(e.Refused) < e.Top && !shown.any(x.place, x.place+x.length) {
			shown.set(x.place, x.place+x.length)
			function, at := r.code.locate(x.place)
			code := &r.m.Funcs[function].Code
			e.Refused = append(e.Refused, Repeat{Sites: x.sites, Saving: x.saving, Reason: x.reason, Code: lines(code, code.Instrs[at:][:x.length])})
		}
	}
	e.reasons, e.refusals = nil, nil
}

// promise returns the most bytes that a window could save.
func (f *finder) promise(w *window, sites int) int {
	call, _ := f.indices.call(sites)
	return sites*(w.gain()-call) - int(w.bytes) - 2*w.stackIn() - 4 - f.helperBytes - f.helperCharge
}

// refuse notes, in a survey, that the search cannot extend w.
func (f *finder) refuse(sites []int32, w *window, reason Reason) {
	if f.surveying && f.promise(w, len(sites)) > 0 {
		f.note(sites, w, reason)
	}
}

// surveyWindow notes why a window that could be a helper is none.
func (f *finder) surveyWindow(sites []int32, w *window) {
	if call, _ := f.indices.call(len(sites)); w.gain() > call {
		f.note(sites, w, f.reasonFor(sites, w))
	}
}

func (f *finder) reasonFor(sites []int32, w *window) Reason {
	if f.promise(w, len(sites)) <= 0 {
		return TooShort
	}
	if !w.dead && w.stackOut() > f.maxResults {
		return TooManyResults
	}
	apart := dropOverlaps(slices.Clone(sites), w.length)
	if f.promise(w, len(apart)) <= 0 {
		return Overlaps
	}
	if f.plan(w, apart).score > 0 {
		return LeftOver
	}
	f.ignoresSpeed = true
	defer func() { f.ignoresSpeed = false }()
	switch {
	case f.plan(w, apart).score > 0:
		return TooHot
	case slices.Contains(f.live, refusedSite):
		return HandlerReads
	case slices.ContainsFunc(f.live, func(live slots) bool { return live.count() > f.maxResults+maxSpills }):
		return TooManyResults
	}
	return CostlyOutputs
}

func (f *finder) note(sites []int32, w *window, reason Reason) {
	e := f.explainer
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, s := range sites {
		for place := s; place < s+w.length; place++ {
			e.reasons[place] = max(e.reasons[place], reason)
		}
	}
	x := refusal{slices.Min(sites), w.length, len(sites), f.promise(w, len(sites)), reason}
	if old := &e.refusals[x.place]; reason != TooShort &&
		cmp.Or(cmp.Compare(x.saving, old.saving), cmp.Compare(x.length, old.length), cmp.Compare(x.reason, old.reason), cmp.Compare(x.sites, old.sites)) > 0 {
		*old = x
	}
}
