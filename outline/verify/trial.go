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

	// firstFuel is the least for one call. See refuel.
	firstFuel  = 4_000
	firstDepth = 1_000
	// Where one side finished and the other ran out, both get so many times more fuel and depth.
	more = 64

	// Every function gets a share of evenTrials, within the bounds of leastRounds
	// and evenRounds. One with blocks that have not run gets its whole share, and
	// at least moreRounds.
	evenTrials  = 20_000
	leastRounds = 2
	evenRounds  = 64
	moreRounds  = 512
	// A function may use up its share of the budget in so many rounds.
	costlyRounds = 128
)

func (r *run) spent() int64 { return r.a.work + r.b.work + r.work }

func (r *run) rollback() {
	r.a.store.Rollback()
	r.b.store.Rollback()
}

func (r *run) rounds() error {
	n, effort := len(r.targets), r.opts.Effort
	even := min(max(evenTrials/n, leastRounds), evenRounds) * effort
	allowance := r.budget / int64(n) / costlyRounds / int64(effort)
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
			// One whose calls are long sits out some rounds.
			if t.spent > int64(round)*allowance && (t.finished || t.peaked) {
				continue
			}
			before := r.spent()
			if err := r.trial(t, r.planner.next(t, round)); err != nil {
				return err
			}
			t.spent += r.spent() - before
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
	r.refuel(t, end.compared == len(p.steps), end.fuel)
	if r.b.store.BlocksSeen() > seen && len(end.args) == len(p.steps) {
		r.planner.keep(t, p)
	}
	return err
}

// refuel sets the fuel for t's next trial. It rises with each call that does
// not finish, up to a peak, and then starts again: the call may be endless.
func (r *run) refuel(t *target, finished bool, used int64) {
	peers := len(r.targets)
	if t.export != nil {
		peers = min(peers, 2*r.exports) // one may be a whole program
	}
	peak := max(r.budget/int64(8*peers), firstFuel)
	switch {
	case finished:
		t.fuel = min(max(2*used, firstFuel), peak)
	case t.fuel < peak:
		t.fuel = min(8*t.fuel, peak)
	default:
		t.fuel, t.peaked = firstFuel, true
	}
}

// An end is how far a plan got.
type end struct {
	compared int
	args     [][]interp.Value // of each call that was made, in the first module
	imports  [][]importCall
	fuel     int64 // the most that a compared call took
	retry    int64 // the fuel with which the last call might finish on both sides
}

// play makes the calls of a plan on both sides, up to one that does not finish.
// Unless final, a call that might finish with more fuel or depth is left uncounted.
func (r *run) play(p plan, fuel int64, final bool) (end end, err error) {
	for _, s := range r.sides {
		if s.store.SetDepth(firstDepth); final {
			s.store.SetDepth(more * firstDepth)
		}
	}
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
		end.compared, end.fuel = end.compared+1, max(end.fuel, o[0].fuel, o[1].fuel)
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
		if !final && (errors.Is(o[1-i].err, interp.ErrFuel) || errors.Is(o[1-i].err, interp.ErrStack)) {
			// The first few such calls get a good part of the budget on top.
			return more*(o[i].fuel+firstFuel) + r.budget/8>>r.report.OneSided
		}
		// A later call of the same trial may lie just at the new limit.
		if !errors.Is(o[1-i].err, interp.ErrFuel) || o[1-i].fuel/more >= o[i].fuel {
			r.report.OneSided++
		}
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
