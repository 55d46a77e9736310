package search

// A size to fit, at the least cost in speed: the greatest weight on speed at which
// the file is small enough, so that the sites which cost least are the ones taken.
//
// The attempts do not depend on the user's bounds, which only end each one early (see package
// choose). So a bound takes drafts away from the search, and brings it no better one.

import (
	"context"

	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/previous"
)

// A way is a goal under which to fit, and what the user is told if it takes that.
type way struct {
	goal cost.Goal
	note string
	// onlyToFit says that more speed is not worth what this way gives up.
	onlyToFit bool
}

// ways returns those to try. Each gives up more RAM or stack than the one before. Speed is
// worth more RAM, but not more stack.
func ways(goal cost.Goal) (all []way) {
	goal.EstimatesTime, goal.RanksByRAM = true, goal.Target.Interpreter()
	if !goal.Target.Interpreter() {
		all = append(all, way{goal: goal})
		if !goal.Smallest {
			goal.Smallest = true
			all = append(all, way{goal: goal, note: moreStack, onlyToFit: true})
		}
		return all
	}
	usual := goal.RAMPercent
	for _, goal.RAMPercent = range []int{100, 25, 0} {
		w := way{goal: goal}
		if goal.RAMPercent < usual {
			w.note = moreRAM
		}
		all = append(all, w)
	}
	return all
}

const (
	moreRAM   = "to fit at this speed, some helpers or globals take more RAM than they save flash"
	moreStack = "only the smallest level fits: recursive calls may have moved into helpers, and so take more stack"
)

// Fit returns the fastest draft that is no larger than wanted, by the goal's
// objective. If there is none, it returns the smallest that it found.
func (s *Search[D]) Fit(ctx context.Context, goal cost.Goal, wanted int) (D, error) {
	for followed := goal.Previous; ; goal.Previous-- { // a file that fits matters more than a small update
		d, err := s.fit(ctx, goal, wanted, true)
		switch {
		case err != nil:
			return d, err
		case goal.Previous == cost.IgnorePrevious:
			if followed != goal.Previous {
				d.Note(notFollowed + "it has little of this code, or the file would not fit")
			}
			return d, nil
		case d.Size(goal.Objective) <= wanted && d.Kinship() != previous.Unrelated:
			return d, nil
		}
	}
}

// Reaches reports whether Fit would reach a size. It is quicker, since any draft will do.
func (s *Search[D]) Reaches(ctx context.Context, goal cost.Goal, wanted int) (bool, error) {
	goal.Previous = cost.IgnorePrevious
	d, err := s.fit(ctx, goal, wanted, false)
	return err == nil && d.Size(goal.Objective) <= wanted, err
}

// A fitting keeps the best of the drafts that are tried for one size.
type fitting[D Draft[D]] struct {
	*Search[D]
	by        cost.Metric
	wanted    int
	inputSize int
	best      D
	// firstStep is where the search of a large module begins. Each way begins where the one before still fitted.
	firstStep int
}

func (s *Search[D]) fit(ctx context.Context, goal cost.Goal, wanted int, fastest bool) (D, error) {
	same, err := s.Unchanged(ctx)
	if err != nil {
		return same, err
	}
	if same.Size(goal.Objective) <= wanted {
		same.Note("the file already fits, so nothing was outlined")
		return same, nil
	}
	f := fitting[D]{Search: s, by: goal.Objective, wanted: wanted, inputSize: same.Size(goal.Objective), best: same}
	f.firstStep = halfStep - 2*stepsPerOdds // which keeps four fifths of the saving
	var w way
	for _, w = range ways(goal) {
		if f.fits(f.best) && (!fastest || slowdown(f.best) == 0 || w.onlyToFit) {
			break
		}
		attempt := s.Attempt
		if fastest {
			attempt = f.fastest
		}
		w.goal.Weight = new(weightAt(freeStep))
		d, err := attempt(ctx, w.goal)
		if err != nil {
			return d, err
		}
		f.offer(d, w.note)
	}
	if f.fits(f.best) {
		return f.best, nil
	}
	goal.Smallest, goal.EstimatesTime = true, true
	d, err := s.smallest(ctx, goal) // so that whatever a level reaches is in reach
	if err == nil {
		f.offer(d, w.note)
	}
	return f.best, err
}

func (f *fitting[D]) fits(d D) bool { return d.Size(f.by) <= f.wanted }

// offer keeps a draft that comes closer to fitting than the best so far, or that fits and is faster.
func (f *fitting[D]) offer(d D, note string) {
	better := d.Size(f.by) < f.best.Size(f.by)
	if f.fits(f.best) {
		better = f.fits(d) && slowdown(d) < slowdown(f.best)
	}
	if better {
		d.Note(note)
		f.best = d
	}
}

// slowdown is in whole percents. The estimate can tell no less, so less is not worth any RAM.
func slowdown[D Draft[D]](d D) int { return (addedTime(d) + 5) / 10 }

func addedTime[D Draft[D]](d D) int {
	thousandths, _ := d.AddedTime()
	return thousandths
}

// maxGuesses is how many attempts go by the curve. A large module gets no more, once it fits.
const maxGuesses = 5

// fastest looks for the greatest weight at which the file fits. If there is none, it returns the draft of weight 0.
func (f *fitting[D]) fastest(ctx context.Context, goal cost.Goal) (best D, _ error) {
	fitting, tooLarge := sample{step: freeStep - 1}, sample{maxStep + 1, f.inputSize}
	lowest, bestGoal, step := tooLarge, goal, freeStep
	if f.isLarge() {
		step = f.firstStep
	}
	for tries := 1; tooLarge.step-fitting.step > 1; tries++ {
		goal.Weight = new(weightAt(step))
		d, err := f.Attempt(ctx, goal)
		if err != nil {
			return d, err
		}
		if fitting.step < freeStep || f.fits(d) && addedTime(d) <= addedTime(best) {
			best, bestGoal = d, goal
		}
		latest := sample{step, d.Size(f.by)}
		if f.fits(d) {
			fitting, f.firstStep = latest, max(f.firstStep, step)
		} else {
			tooLarge = latest
		}
		if step < lowest.step {
			lowest = latest
		}
		curve, aim := curveThrough(lowest, f.inputSize), f.wanted
		if f.isLarge() {
			// The time falls steeply with the first few steps, even where the size hardly changes.
			isClose := tries > 1 && fitting.step > freeStep && fitting.size >= f.wanted-curve.slack()
			if isClose || tries >= maxGuesses && f.fits(best) {
				break
			}
			aim -= curve.slack() / 2 // since a miss would be wasted
		}
		if step = curve.guess(fitting, tooLarge, aim); tries >= maxGuesses { // the curve is no guide for this module
			step = (fitting.step + tooLarge.step) / 2
		}
	}
	if f.isLarge() || !f.fits(best) {
		return best, nil
	}
	return f.dropHelpers(ctx, bestGoal, best)
}

// dropHelpers looks for the fewest of a draft's helpers with which the file still fits.
func (f *fitting[D]) dropHelpers(ctx context.Context, goal cost.Goal, best D) (D, error) {
	for tooFew, enough := -1, best.NumHelpers(); enough-tooFew > 1; {
		goal.MaxHelpers = new((tooFew + enough) / 2)
		d, err := f.Attempt(ctx, goal)
		switch {
		case err != nil:
			return d, err
		case f.fits(d):
			best, enough = d, *goal.MaxHelpers
		default:
			tooFew = *goal.MaxHelpers
		}
	}
	return best, nil
}
