package verify

// One trial: a plan is played on both sides, with more fuel if that seems to pay,
// and both are rolled back.

import (
	"errors"
	"math/bits"

	"wasm-outline/ir/interp"
)

const (
	// What the work around the calls is taken to cost, in fuel.
	callWork   = 500 // on one side
	chunkWork  = 60  // saving, comparing and restoring a chunk of memory
	arenaWork  = 300 // filling the arena
	valueWork  = 16  // drawing or comparing a value
	objectWork = 64  // making or comparing an object, beside its fields
	eventWork  = 16  // studying one step of a trace

	// firstFuel is the least for one call, and firstDepth its frames.
	firstFuel  = 2_000
	firstDepth = 1_000
	// fuelStep is the factor by which a call that ran out gets more.
	fuelStep = 8
	// Where one side finished and the other ran out, both get so many times more fuel and depth.
	oneSidedStep = 64

	// A call has run longer than another if it took one part in so many more fuel.
	longerShare = 2
	// A target without evidence starts afresh from one trial in so many.
	retryEvery = 9

	// Calls that go on without reaching new code may take one part in longShare
	// of the budget, and those of exports as much again.
	longShare = 12
	// The peak fuel of all targets together is one part in so many of the budget.
	peakShare = 8
	// A target none of whose calls has finished by this trial gets one step more than
	// its peak, and may draw on so many of those parts.
	lastResortTrial  = 8
	lastResortShares = 4
)

func (r *run) rollback() {
	r.a.store.Rollback()
	r.b.store.Rollback()
}

// discard rolls back calls that were not compared, so the blocks that they reached do not
// count as seen. It reports whether any of those was reached for the first time.
func (r *run) discard() (reachedNew bool) {
	defer r.rollback()
	return r.b.store.ForgetBlocks()
}

// An attempt says with which limits a plan is played.
type attempt struct {
	fuel int64
	// final gives the most depth, and counts a call that ends on one side only.
	final bool
	// probing leaves the first module out of a call that the second does not finish.
	probing bool
}

// trial plays a plan, with more fuel if need be. If the plan got further than those before
// it, the trial keeps it for variations. The error may be a *Difference.
func (r *run) trial(t *target, p plan) error {
	t.trials++
	t.fruitless++
	seen, try := r.b.store.BlocksSeen(), attempt{fuel: max(p.fuel, firstFuel), probing: true}
	end, err := r.play(p, try)
	glimpsed := false // the second module reached new code in a call that it did not finish
	if end.limit != nil {
		try, glimpsed = r.findFuel(t, p, end.limit, try)
		if try.probing {
			r.report.Unfinished++
		} else {
			end, err = r.play(p, try)
		}
	}
	if err == nil && end.retry > 0 {
		r.discard()
		try = attempt{fuel: max(try.fuel, end.retry), final: true}
		end, err = r.play(p, try)
	}
	if !end.complete(p) {
		r.b.store.ForgetBlocks() // they have yet to be compared
	}
	r.rollback()
	if d, ok := errors.AsType[*Difference](err); ok {
		return r.simplify(p, try.fuel, end, d)
	}
	reachedNew := glimpsed || r.b.store.BlocksSeen() > seen
	if reachedNew {
		t.fruitless = 0
	}
	if err != nil || !reachedNew && !t.mayGetFurther(p, end.fuel) {
		return err
	}
	t.longest = max(t.longest, end.fuel)
	p.used, p.mends = end.fuel, false
	p.fuel = min(max(2*p.used, firstFuel), r.peakFuel(t))
	data := r.study(&p)
	r.planner.keep(t, p)
	if scrambled, changed := r.planner.scramble(p, data); changed && reachedNew && end.complete(p) {
		return r.trial(t, scrambled) // this recurs only while it reaches new blocks
	}
	return nil
}

// mayGetFurther reports whether a plan that reached no new block is still worth
// varying. Within a block, the only sign of progress is that a call traps later.
func (t *target) mayGetFurther(p plan, fuel int64) bool {
	switch {
	case p.mends && fuel > p.used:
		return true
	case t.gaveEvidence || fuel == 0:
		return false
	}
	return fuel > t.longest+t.longest/longerShare || fuel >= t.longest && t.trials%retryEvery == 0
}

// findFuel follows a play that the second module did not finish. It tries that
// module alone with more fuel, for as long as it reaches new code or, now and then,
// up to the target's peak. The attempt that it returns is probing if playing both
// sides is not worth the work. It also reports whether new code was reached.
func (r *run) findFuel(t *target, p plan, limit error, try attempt) (_ attempt, glimpsed bool) {
	t.unfinished++
	sampled := bits.OnesCount(uint(t.unfinished)) == 1 // the 1st, 2nd, 4th and so on
	progress := r.discard()
	glimpsed = progress
	both := attempt{fuel: try.fuel, probing: !progress && !sampled}

	longWork := &r.longCalls
	if t.export != nil {
		longWork = &r.longExportCalls
	}
	peak, persists := r.peakFuel(t), sampled && *longWork < r.budget/longShare
	if !t.finished && t.unfinished == lastResortTrial {
		peak = fuelStep * peak
		persists = *longWork < lastResortShares*r.budget/longShare
	}
	for errors.Is(limit, interp.ErrFuel) && try.fuel < peak && (progress || persists) {
		try.fuel = min(fuelStep*try.fuel, peak)
		before := r.spent()
		o := r.playSecond(p, try.fuel)
		if !progress {
			*longWork += r.spent() - before
		}
		progress = r.discard()
		glimpsed = glimpsed || progress
		if o.finished() {
			return attempt{fuel: try.fuel}, glimpsed
		}
		limit = o.err
	}
	return both, glimpsed
}

// peakFuel returns the most that a call of t usually gets.
func (r *run) peakFuel(t *target) int64 {
	peers := len(r.targets)
	if t.export != nil {
		peers = min(peers, 2*r.exports) // one may be a whole program
	}
	return max(r.budget/int64(peakShare*peers), firstFuel)
}

// playSecond makes the calls of a plan in the second module alone. It returns
// the outcome of the last, or of the first that does not finish.
func (r *run) playSecond(p plan, fuel int64) (o outcome) {
	r.b.store.SetDepth(firstDepth)
	r.b.prepare(p, r.planner.arena)
	for _, s := range p.steps {
		o = r.b.call(r.ctx, s, p.mayThrow, fuel)
		if !o.finished() {
			break
		}
	}
	return o
}

// An end is how far a plan got.
type end struct {
	compared int
	args     [][]interp.Value // of each call that was made, in the first module
	imports  [][]importCall
	fuel     int64 // the most that a compared call took
	retry    int64 // the fuel with which the last call might finish on both sides
	limit    error // that the second module reached, while probing
}

func (e *end) complete(p plan) bool { return e.compared == len(p.steps) }

// play makes the calls of a plan on both sides, up to one that does not finish.
// The second module goes first.
func (r *run) play(p plan, try attempt) (end end, err error) {
	for i, s := range p.steps {
		var o [2]outcome
		for _, side := range [2]*side{r.b, r.a} {
			if i == 0 {
				side.store.SetDepth(try.depth())
				side.prepare(p, r.planner.arena)
			}
			this := &o[side.which]
			*this = side.call(r.ctx, s, p.mayThrow, try.fuel)
			if this.ending == failed {
				return end, this.err
			}
			if try.probing && side == r.b && !this.finished() {
				end.limit = this.err
				return end, nil
			}
		}
		end.args = append(end.args, o[0].args)
		end.imports = append(end.imports, o[0].imports)
		if d := r.call(&o[0], &o[1]); d != nil {
			return end, d
		}
		if !o[0].finished() || !o[1].finished() {
			end.retry = r.unfinished(o, try.final)
			return end, nil
		}
		end.compared++
		end.fuel = max(end.fuel, o[0].fuel, o[1].fuel)
		r.count(s.target, &o[1])
	}
	return end, nil
}

func (a attempt) depth() int {
	if a.final {
		return oneSidedStep * firstDepth
	}
	return firstDepth
}

// unfinished counts a call that reached a limit, or returns the fuel to try it again with.
func (r *run) unfinished(o [2]outcome, final bool) (retry int64) {
	for i := range o {
		done, other := &o[i], &o[1-i]
		if !done.finished() {
			continue
		}
		outOfFuel := errors.Is(other.err, interp.ErrFuel)
		if !final && (outOfFuel || errors.Is(other.err, interp.ErrStack)) {
			// A bonus from the budget halves with each call that still ends on one side only.
			bonus := (r.budget / peakShare) >> r.report.OneSided
			return oneSidedStep*(done.fuel+firstFuel) + bonus
		}
		// A later call of the same trial may lie just at the new limit.
		if !outOfFuel || other.fuel/oneSidedStep >= done.fuel {
			r.report.OneSided++
		}
	}
	r.report.Unfinished++
	return 0
}

// count records a call that both sides finished alike, given its outcome in the second module.
func (r *run) count(t *target, o *outcome) {
	t.finished = true
	r.report.Compared++
	if o.ending == trapped {
		r.report.Trapped++
	}
	enteredChange := false
	for _, f := range r.b.store.Entered()[o.enteredBefore:] {
		r.ran[f.Index()] = true
		enteredChange = enteredChange || r.changes.in[f.Index()]
	}
	if r.changes.isEvidence(o, enteredChange) {
		r.evidence++
		t.gaveEvidence = true
	}
}
