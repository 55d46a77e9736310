package search

// An update: a draft that follows the previous release.

import (
	"context"

	"wasm-outline/outline/internal/cost"
)

// update returns such a draft, unless its size is far from a fresh one's. Then the previous release
// was not outlined, or was made with other options, and following it would pass that on for ever.
func (s *Search[D]) update(ctx context.Context, goal cost.Goal) (D, error) {
	followed, err := s.best(ctx, goal)
	if err != nil {
		return followed, err
	}
	same, err := s.Unchanged(ctx)
	if err != nil {
		return same, err
	}
	isCloseTo := func(fresh D) bool {
		size, saving := fresh.Size(cost.Raw), same.Size(cost.Raw)-fresh.Size(cost.Raw)
		gap := max(followed.Size(cost.Raw)-size, size-followed.Size(cost.Raw))
		return gap <= min(size*maxDriftPercent/100, saving/2)
	}
	goal.Previous = cost.IgnorePrevious
	quick := goal
	quick.OnlyRawSize = true
	fresh, err := s.Attempt(ctx, quick)
	if err != nil || isCloseTo(fresh) {
		return followed, err
	}
	// The best draft may be another than the first, as where that one compresses badly.
	if fresh, err = s.best(ctx, goal); err != nil || isCloseTo(fresh) {
		return followed, err
	}
	fresh.Note("the previous release was not followed, since that gives quite another size; " +
		"it seems to have been made with other options, or not to be outlined")
	return fresh, nil
}

// maxDriftPercent is how far the size of an update may be from that of a fresh draft.
const maxDriftPercent = 3
