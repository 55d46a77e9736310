package verify

// Trials, in rounds, within a budget. Work is counted in fuel and not in time,
// so a report is the same on any machine.

import (
	"errors"
	"slices"

	"wasm-outline/ir/interp"
)

const (
	// The budget for both sides, at an effort of 1.
	leastBudget   = 200_000_000
	budgetPerByte = 1_000
	mostBudget    = 1_500_000_000

	// What the work around the calls is taken to cost.
	trialWork = 600
	chunkWork = 100
	arenaWork = 2_000

	// firstFuel is for one call. It is raised for a function that never finishes.
	firstFuel = 4_000
	// A side that ran out of fuel where the other finished gets moreFuel times what that one took.
	moreFuel = 64

	// Every function gets a share of evenTrials, within the bounds of leastRounds
	// and evenRounds. One with blocks that have not run gets its whole share, and
	// at least moreRounds.
	evenTrials  = 20_000
	leastRounds = 2
	evenRounds  = 64
	moreRounds  = 512
)

func (r *run) spent() int64 { return r.a.work + r.b.work + r.work }

func (r *run) rollback() {
	r.a.store.Rollback()
	r.b.store.Rollback()
}

func (r *run) rounds() error {
	n, effort := len(r.targets), r.opts.Effort
	even := min(max(evenTrials/n, leastRounds), evenRounds) * effort
	share := max(r.budget/int64(8*n), firstFuel)
	// Shuffled, so that a budget which ends within a round has sampled the whole module.
	active := slices.Clone(r.targets)
	for i := r.exports + 1; i < n; i++ {
		j := r.exports + r.planner.below(i+1-r.exports)
		active[i], active[j] = active[j], active[i]
	}
	for round := 0; round < max(evenTrials/n, moreRounds)*effort && len(active) > 0; round++ {
		for _, t := range active {
			if r.spent() > r.budget {
				return nil
			}
			if err := r.trial(t, r.planner.next(t, round)); err != nil {
				return err
			}
			if !t.finished && round < even {
				t.fuel = min(8*t.fuel, share)
			} else {
				t.fuel = min(t.fuel, max(share/evenRounds, firstFuel))
			}
			r.opts.Progress(float64(r.spent()) / float64(r.budget))
		}
		if round+1 >= even {
			active = slices.DeleteFunc(active, r.done)
		}
	}
	return nil
}

// done reports whether more trials of t could reach nothing new in it or in its helpers.
func (r *run) done(t *target) bool {
	explored := func(f uint32) bool { return r.ran[f] && r.b.inst.Funcs[f].Explored() }
	if t.waiting = slices.DeleteFunc(t.waiting, explored); len(t.waiting) > 0 {
		return false
	}
	r.planner.forget(t)
	return true
}

func (r *run) trial(t *target, p plan) error {
	seen, fuel := r.b.store.BlocksSeen(), t.fuel
	end, err := r.play(p, fuel, false)
	if err == nil && end.retry > 0 {
		r.rollback()
		fuel = max(fuel, end.retry)
		end, err = r.play(p, fuel, true)
	}
	r.rollback()
	if d, ok := errors.AsType[*Difference](err); ok {
		return r.simplify(p, fuel, end, d)
	}
	if r.b.store.BlocksSeen() > seen && len(end.args) == len(p.steps) {
		r.planner.keep(t, p)
	}
	return err
}

// An end is how far a plan got.
type end struct {
	compared int
	args     [][]interp.Value // of each call that was made, in the first module
	imports  [][]importCall
	retry    int64 // the fuel with which the last call might finish on both sides
}

// play makes the calls of a plan on both sides, up to one that does not finish.
// Unless final, a call that might finish with more fuel is left uncounted.
func (r *run) play(p plan, fuel int64, final bool) (end end, err error) {
	if p.arena != nil {
		for _, s := range r.sides {
			if err := s.inst.Memories[0].Write(r.planner.arena, p.arena); err != nil {
				return end, err
			}
		}
		r.work += arenaWork
	}
	for _, s := range p.steps {
		var o [2]outcome
		for i, side := range r.sides {
			o[i] = side.call(r.ctx, s.target.funcs[i], s, p.mayThrow, fuel)
			if err := o[i].err; err != nil && o[i].finished() && !o[i].trapped() && !errors.As(err, new(*interp.Exception)) {
				return end, err
			}
		}
		r.work += trialWork
		end.args, end.imports = append(end.args, o[0].args), append(end.imports, o[0].imports)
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
			// The first few such calls get a good part of the budget on top.
			return moreFuel*(o[i].fuel+firstFuel) + r.budget/8>>r.report.OneSided
		}
		r.report.OneSided++
	}
	r.report.Unfinished++
	return 0
}

func (r *run) count(t *target, o *outcome) {
	t.finished = true
	if r.report.Compared++; o.trapped() {
		r.report.Trapped++
	}
	for _, f := range r.b.store.Entered() {
		r.ran[f.Index()] = true
	}
}
