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
	for _, goal.Retreat = range s.retreats(goal.Objective) {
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

func (s *Search[D]) retreats(objective cost.Metric) []cost.Retreat {
	switch {
	case objective != cost.Raw:
		// Its charges are high already. What fails is mostly that the raw size would grow.
		return []cost.Retreat{cost.NoRetreat, cost.SaveRawBytes, cost.OnlyRename}
	case s.isLarge():
		return []cost.Retreat{cost.NoRetreat, cost.FewerRepeats, cost.OnlyRename}
	}
	return []cost.Retreat{cost.NoRetreat, cost.FewerRepeats, cost.LongestRepeats, cost.OnlyRename}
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
		drafts, err := s.possibleBests(ctx, rival, goal.Objective)
		if err != nil {
			return best, err
		}
		for _, d := range drafts {
			if best.LosesTo(d, goal.Objective) && (!rival.ForDownload() || !d.Grows(cost.Raw)) {
				best = d
			}
		}
	}
	return best, nil
}

// possibleBests returns some drafts, among which is the one that best would return if that changes anything.
// To pick that one may take brotli's level 11. Where the drafts are to be compared by gzip, it is much
// quicker to return every retreat that might be needed.
func (s *Search[D]) possibleBests(ctx context.Context, goal cost.Goal, by cost.Metric) (drafts []D, _ error) {
	if by == cost.Brotli || !goal.ForDownload() {
		d, err := s.best(ctx, goal)
		return []D{d}, err
	}
	for _, goal.Retreat = range s.retreats(goal.Objective) {
		d, err := s.Attempt(ctx, goal)
		if drafts = append(drafts, d); err != nil || d.SurelyShrinks() {
			return drafts, err
		}
	}
	return drafts, nil
}
