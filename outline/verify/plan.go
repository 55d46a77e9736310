package verify

// What a trial does. A plan is drawn afresh, or is a variation on one that led
// the same function into a new block: that is how trials get past nested tests.

import (
	"slices"
)

const (
	keptPerTarget = 4
	keptInAll     = 8_192
)

type plan struct {
	steps    []step
	arena    []byte // written first, unless nil
	mayThrow bool   // imports may throw
}

// A step is a call, with a source for each argument and one for the answers of imports.
type step struct {
	target  *target
	args    []source
	answers source
}

type planner struct {
	source  // for all choices, and with the arena's address
	*module // the first
	exports []*target
	scratch []byte // as long as the arena
	kept    int
}

// draw returns a source with a seed of its own.
func (p *planner) draw(t *target, m mix) source {
	if t.constants == nil {
		t.constants = append(p.module.constants(t.funcs[0]), 1)
	}
	s := source{mix: m, constants: t.constants, arena: p.arena}
	s.Seed(p.Uint64(), 0)
	return s
}

func (p *planner) anyMix() mix {
	if len(p.scratch) == 0 {
		return mixes[0]
	}
	return mixes[p.below(len(mixes))]
}

func (p *planner) answers(t *target) source {
	if p.below(2) == 0 {
		return p.draw(t, mix{zeros: 12, small: 4}) // success, in most interfaces
	}
	return p.draw(t, p.anyMix())
}

func (p *planner) step(t *target) step {
	s, m := step{target: t, answers: p.answers(t)}, p.anyMix()
	for range p.FuncType(t.funcs[0]).Params {
		s.args = append(s.args, p.draw(t, m))
	}
	return s
}

// next returns a plan that ends in a call of t. Its arena lasts until the next.
func (p *planner) next(t *target, round int) plan {
	if round > 2 && len(t.kept) > 0 && p.below(4) > 0 {
		return p.vary(t, t.kept[max(p.below(len(t.kept)), p.below(len(t.kept)))])
	}
	fresh := plan{mayThrow: p.catches && p.below(4) == 0}
	if len(p.scratch) > 0 && (t.export == nil || round%4 != 0) {
		fresh.arena = p.scratch
		from := p.draw(t, p.anyMix())
		from.fill(fresh.arena, p.Memories[0].Is64, 1)
	}
	// An export may need others to have run first, or show what they did.
	if t.export != nil && round%4 >= 2 {
		for range 1 + p.below(3) {
			fresh.steps = append(fresh.steps, p.step(p.exports[p.below(len(p.exports))]))
		}
	}
	fresh.steps = append(fresh.steps, p.step(t))
	return fresh
}

func (p *planner) vary(t *target, old plan) plan {
	varied := plan{steps: slices.Clone(old.steps), mayThrow: old.mayThrow}
	last := &varied.steps[len(varied.steps)-1]
	if n := len(last.args); n > 0 && (old.arena == nil || p.below(2) == 0) {
		last.args = slices.Clone(last.args)
		last.args[p.below(n)] = p.draw(t, p.anyMix())
	}
	if p.below(4) == 0 {
		last.answers = p.answers(t)
	}
	if old.arena != nil {
		varied.arena = append(p.scratch[:0], old.arena...)
		from := p.draw(t, p.anyMix())
		from.fill(varied.arena, p.Memories[0].Is64, 2<<p.below(4))
	}
	return varied
}

// keep remembers a plan for t, in place of the oldest if need be.
func (p *planner) keep(t *target, good plan) {
	if len(t.kept) == keptPerTarget || len(t.kept) > 0 && p.kept >= keptInAll {
		t.kept, p.kept = slices.Delete(t.kept, 0, 1), p.kept-1
	}
	if p.kept < keptInAll {
		good.arena = slices.Clone(good.arena)
		t.kept, p.kept = append(t.kept, good), p.kept+1
	}
}

func (p *planner) forget(t *target) { t.kept, p.kept = nil, p.kept-len(t.kept) }
