package verify

// One trial: its plan follows from the seed and its number alone, so that it can be run again by itself.

import (
	"errors"
	"fmt"
	"slices"

	"wasm-outline/ir/binary"
	"wasm-outline/ir/interp"
)

// A side that ran out of fuel where the other finished gets this many times what that one took.
const moreFuel = 64

type plan struct {
	steps    []step
	arena    *source // fills the arena first, unless nil
	mayThrow bool    // imports may throw
}

type step struct {
	target *target
	source source
}

// An end is how far a plan got.
type end struct {
	compared int
	args     [][]interp.Value // of each call that was made
	answers  []importCall     // in the first module, during the last
	retry    int64            // the fuel with which the last might finish on both sides
}

func (r *run) plan(number int) plan {
	round, t := (number-1)/len(r.targets), r.targets[(number-1)%len(r.targets)]
	from := source{arena: r.arena}
	from.Seed(r.opts.Seed, uint64(number))
	draw := func(t *target) source {
		if t.constants == nil {
			t.constants = append(r.a.constants(t.funcs[0]), 1)
		}
		s := source{mix: mixes[from.below(len(mixes))], constants: t.constants, arena: r.arena}
		if len(r.filling) == 0 || round == 0 {
			s.mix = mixes[0]
		}
		s.Seed(from.Uint64(), 0)
		return s
	}
	p := plan{mayThrow: r.a.catches && from.below(4) == 0}
	if len(r.filling) > 0 && round%8 != 0 {
		p.arena = new(draw(t))
	}
	// Exports may need others to have run first, or show what an earlier call did.
	if round%4 == 3 && t.export != nil {
		for range 1 + from.below(3) {
			other := r.targets[from.below(r.exports)]
			p.steps = append(p.steps, step{other, draw(other)})
		}
	}
	p.steps = append(p.steps, step{t, draw(t)})
	return p
}

func (r *run) trial(number int, fuel int64) error {
	p := r.plan(number)
	end, err := r.play(p, fuel, false)
	if err == nil && end.retry > 0 {
		r.rollback()
		fuel = max(fuel, end.retry)
		end, err = r.play(p, fuel, true)
	}
	r.rollback()
	d, differs := errors.AsType[*Difference](err)
	if !differs {
		return err
	}

	// The simplest plan that still shows a difference is the easiest to follow.
	p.steps = p.steps[:len(end.args)]
	counts := *r.report
	for _, simplify := range []func(*plan){
		func(p *plan) { p.steps = p.steps[len(p.steps)-1:] },
		func(p *plan) { p.arena = nil },
		func(p *plan) { p.mayThrow = false },
	} {
		simpler := p
		simplify(&simpler)
		again, err := r.play(simpler, fuel, true)
		if other, ok := errors.AsType[*Difference](err); ok {
			p, end, d = simpler, again, other
		}
		r.rollback()
	}
	*r.report = counts
	d.Trial = number
	r.describe(d, p, end)
	return d
}

// play makes the calls of a plan on both sides, up to one that does not finish.
// Unless final, a call that might finish with more fuel is left uncounted.
func (r *run) play(p plan, fuel int64, final bool) (end end, err error) {
	if r.work += trialWork; p.arena != nil {
		from := *p.arena
		from.fill(r.filling, r.a.Memories[0].Is64)
		for _, s := range r.sides {
			if err := s.inst.Memories[0].Write(r.arena, r.filling); err != nil {
				return end, err
			}
		}
		r.work += arenaWork
	}
	for _, s := range p.steps {
		var o [2]outcome
		for i, side := range r.sides {
			o[i] = side.call(r.ctx, s.target.funcs[i], s.source, p.mayThrow, fuel)
			if err := o[i].err; err != nil && o[i].finished() && !errors.As(err, new(interp.Trap)) && !errors.As(err, new(*interp.Exception)) {
				return end, err
			}
		}
		end.args, end.answers = append(end.args, o[0].args), slices.Clone(o[0].imports[:min(len(o[0].imports), shownAnswers+1)])
		if d := r.call(&o[0], &o[1]); d != nil {
			return end, d
		}
		if !o[0].finished() || !o[1].finished() {
			end.retry = r.unfinished(o, final)
			return end, nil
		}
		end.compared++
		r.count(s.target, &o[0])
	}
	return end, nil
}

// unfinished counts a call that reached a limit, or returns the fuel to try it again with.
func (r *run) unfinished(o [2]outcome, final bool) (retry int64) {
	for i := range o {
		if !o[i].finished() {
			continue
		}
		if !final && errors.Is(o[1-i].err, interp.ErrFuel) {
			return min(moreFuel*(o[i].fuel+firstFuel), r.budget)
		}
		if errors.Is(o[1-i].err, interp.ErrFuel) {
			r.report.OneSided++
		}
	}
	r.report.Unfinished++
	return 0
}

func (r *run) count(t *target, o *outcome) {
	t.finished = true
	if r.report.Compared++; errors.As(o.err, new(interp.Trap)) {
		r.report.Trapped++
	}
	for _, f := range r.b.store.Entered() {
		r.ran[f.Index()] = true
	}
}

func (r *run) callOf(t *target, args []interp.Value) Call {
	c := Call{Export: t.export, Funcs: t.funcs, Args: args}
	if t.export == nil {
		names, _ := binary.DecodeNames(r.a.Module) // a malformed section still gives some
		c.Name = names.Funcs[t.funcs[0]]
	}
	return c
}

// shownAnswers is how many answers of imports a Difference spells out.
const shownAnswers = 4

// describe adds to a difference how to bring it about.
func (r *run) describe(d *Difference, p plan, end end) {
	d.Calls = slices.Clone(r.startup)
	for i, args := range end.args {
		d.Calls = append(d.Calls, r.callOf(p.steps[i].target, args))
	}
	if p.arena != nil {
		d.Setup = append(d.Setup, fmt.Sprintf("memory 0 holds seeded bytes from %#x to %#x", r.arena, r.arena+uint64(len(r.filling))))
	}
	for i, call := range end.answers {
		switch {
		case i == shownAnswers:
			d.Setup = append(d.Setup, "later import calls get seeded answers too")
		case call.threw:
			d.Setup = append(d.Setup, fmt.Sprintf("import call %d, of %s, throws %v", i, call.name, call.answer))
		case len(call.answer) > 0:
			d.Setup = append(d.Setup, fmt.Sprintf("import call %d, of %s, answers %v", i, call.name, call.answer))
		}
	}
}
