package search

// An update: a draft that follows the previous release.

import (
	"context"

	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/previous"
)

const notFollowed = "the previous release was not followed, since "

// update returns such a draft, unless the previous release does not suit. If that was not outlined,
// or was made with other options, following it would pass that on for ever. Its size gives it away.
func (s *Search[D]) update(ctx context.Context, goal cost.Goal) (D, error) {
	followed, err := s.best(ctx, goal)
	if err != nil {
		return followed, err
	}
	same, err := s.Unchanged(ctx)
	if err != nil {
		return same, err
	}
	suits := func(fresh D) bool {
		size, saving := fresh.Size(cost.Raw), same.Size(cost.Raw)-fresh.Size(cost.Raw)
		gap := max(followed.Size(cost.Raw)-size, size-followed.Size(cost.Raw))
		percent, isKin := maxDriftPercent[followed.Kinship()]
		return isKin && gap <= min(size*percent/100, saving/2)
	}
	goal.Previous = cost.IgnorePrevious
	quick := goal
	quick.OnlyRawSize = true
	fresh, err := s.Attempt(ctx, quick)
	if err != nil || suits(fresh) {
		return followed, err
	}
	// The best draft may be another than the first, as where that one compresses badly.
	if fresh, err = s.best(ctx, goal); err != nil || suits(fresh) {
		return followed, err
	}
	if followed.Kinship() == previous.Unrelated {
		fresh.Note(notFollowed + "it has little of this code")
	} else {
		fresh.Note(notFollowed + "that would give quite another size: it is not outlined, " +
			"was made with other options, or differs too much")
	}
	return fresh, nil
}

// maxDriftPercent is how far the size of an update may be from that of a fresh draft. A chain of
// outlined releases drifts a little with each one.
var maxDriftPercent = map[previous.Kinship]int{previous.Plain: 1, previous.Outlined: 3}
