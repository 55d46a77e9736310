// Package search meets the goals that no single attempt can promise: a size to fit, a
// compressed size, a bound on the time. It tries variations of the user's goal, and knows
// the outliner only as a function from a goal to a draft.
package search

import (
	"context"

	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/previous"
)

// A Draft is the output of one attempt, not yet checked.
type Draft[D any] interface {
	// Size returns its size by a metric. Compressed sizes take time, once.
	Size(by cost.Metric) int
	// Grows reports whether it might compress worse than the input: by one compressor or, for Raw, by any.
	Grows(by cost.Metric) bool
	// SurelyShrinks reports whether quick compressors show that Grows is false for Raw.
	SurelyShrinks() bool
	// LosesTo reports whether another draft compresses better.
	LosesTo(other D, by cost.Metric) bool
	// AddedTime returns how much slower it is expected to run, in thousandths, and the weight that it was made with.
	AddedTime() (thousandths int, weight int64)
	// Kinship returns that of the previous release which it followed.
	Kinship() previous.Kinship
	// NumHelpers counts its helpers.
	NumHelpers() int
	// Note adds a remark for the user, unless it is empty.
	Note(text string)
	// HoldBack is Note, for a draft that does less for the sake of the compressed size.
	HoldBack(note string)
	// Check proves it, once.
	Check(ctx context.Context) error
}

// A Search is the search for one file's best draft.
type Search[D Draft[D]] struct {
	// Attempt runs the passes.
	Attempt func(context.Context, cost.Goal) (D, error)
	// Unchanged returns the draft that changes no code.
	Unchanged func(context.Context) (D, error)
	// CodeBytes is the size of the input's code.
	CodeBytes int
}

// isLarge reports whether an attempt takes long enough to be sparing with them.
func (s *Search[D]) isLarge() bool { return s.CodeBytes >= 100_000 }

// Best returns the draft that is the smallest by the goal's objective.
func (s *Search[D]) Best(ctx context.Context, goal cost.Goal) (D, error) {
	if goal.Previous != cost.IgnorePrevious {
		return s.update(ctx, goal)
	}
	return s.best(ctx, goal)
}

func (s *Search[D]) best(ctx context.Context, goal cost.Goal) (D, error) {
	switch {
	case goal.Exhaustive:
		return s.Attempt(ctx, goal)
	case goal.Objective != cost.Raw:
		return s.leastDownload(ctx, goal)
	case goal.ForDownload():
		return s.download(ctx, goal)
	case goal.Smallest:
		return s.smallest(ctx, goal)
	case goal.Profiled:
		return s.withinTime(ctx, goal)
	}
	return s.Attempt(ctx, goal)
}

// smallest returns the draft of -Oz or, if that is smaller, of the default level. Heat
// can steer a greedy choice to a better end where few helpers are made: in a small
// module, or where each is charged or rationed.
func (s *Search[D]) smallest(ctx context.Context, goal cost.Goal) (D, error) {
	best, err := s.Attempt(ctx, goal)
	if err != nil || s.isLarge() && !goal.RationsHelpers() {
		return best, err
	}
	goal.Smallest = false
	other, err := s.Attempt(ctx, goal)
	if err != nil {
		return best, err
	}
	return smaller(goal.Objective, best, other), nil
}

// The most time that a profile may be expected to add, in thousandths. Engines inline and overlap
// much of it, so what is measured is about half as much. With samples it is far less still, since
// the estimate spreads them over the paths of a function that never run.
const countedBudget, sampledBudget = 45, 100

// withinTime raises the weight where a program's time is spread so evenly that many
// sites, each cheap, add up to too much. The time falls a little more slowly than the weight rises.
func (s *Search[D]) withinTime(ctx context.Context, goal cost.Goal) (D, error) {
	goal.EstimatesTime = true
	d, err := s.Attempt(ctx, goal)
	if err != nil {
		return d, err
	}
	added, weight := d.AddedTime()
	budget := sampledBudget
	if goal.Counted {
		budget = countedBudget
	}
	if added <= budget {
		return d, nil
	}
	excess := cost.Log2(added) - cost.Log2(budget)
	step := stepsPerDoubling * (cost.Log2(int(weight)) + excess*3/2) / cost.LogScale
	goal.Weight = new(weightAt(min(step+1, maxStep)))
	return s.Attempt(ctx, goal)
}

// smaller returns the smaller draft, and the first of two equal ones.
func smaller[D Draft[D]](by cost.Metric, a, b D) D {
	if b.Size(by) < a.Size(by) {
		return b
	}
	return a
}
