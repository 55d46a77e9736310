package search

// The compressed size. The cost model only estimates it, so the real compressor has the last word.

import (
	"context"

	"wasm-outline/outline/internal/cost"
)

// download returns the first draft that compresses no worse than the input, doing less each time.
func (s *Search[D]) download(ctx context.Context, goal cost.Goal) (D, error) {
	const since = ", since the compressed size might have grown"
	notes := map[cost.Retreat]string{
		cost.FewerRepeats:   "fewer repeats were outlined" + since + " with more",
		cost.LongestRepeats: "only the longest repeats were outlined" + since + " with more",
		cost.OnlyRename:     "nothing was outlined" + since + "; only locals were renamed",
	}
	retreats := []cost.Retreat{cost.NoRetreat, cost.FewerRepeats, cost.LongestRepeats, cost.OnlyRename}
	switch {
	case goal.Objective != cost.Raw:
		// Its charges are high already. What fails is mostly that the raw size would grow.
		retreats = []cost.Retreat{cost.NoRetreat, cost.SaveRawBytes, cost.OnlyRename}
	case s.isLarge():
		retreats = []cost.Retreat{cost.NoRetreat, cost.FewerRepeats, cost.OnlyRename}
	}
	for _, goal.Retreat = range retreats {
		d, err := s.Attempt(ctx, goal)
		if err == nil && goal.Retreat == cost.NoRetreat {
			err = d.Check(ctx) // this draft nearly always stands, and its check works out the sizes as it goes
		}
		if err != nil {
			return d, err
		}
		if d.Grows(goal.Objective) {
			continue
		}
		if goal.Retreat != cost.NoRetreat {
			d.HoldBack(notes[goal.Retreat])
		}
		return d, nil
	}
	d, err := s.Unchanged(ctx)
	if err == nil {
		d.HoldBack("nothing was changed" + since)
	}
	return d, err
}

// leastDownload is download for an objective. Where data is most of a module, a compressor's
// luck can outweigh all that the objective gains. So the default's output is tried too.
func (s *Search[D]) leastDownload(ctx context.Context, goal cost.Goal) (D, error) {
	best, err := s.download(ctx, goal)
	if err != nil || goal.Previous != cost.IgnorePrevious { // which decides nearly all the bytes, under any objective
		return best, err
	}
	byDefault := goal
	byDefault.Objective, byDefault.Smallest = cost.Raw, false
	rivals := []cost.Goal{byDefault}
	if goal.Renumber {
		byDefault.Renumber = false
		rivals = append(rivals, byDefault)
	}
	for _, rival := range rivals {
		d, err := s.Best(ctx, rival)
		if err != nil {
			return d, err
		}
		if best.LosesTo(d, goal.Objective) {
			d.Note("this is the output without the objective, which happens to compress better")
			best = d
		}
	}
	return best, nil
}
