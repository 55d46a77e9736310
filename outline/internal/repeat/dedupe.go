package repeat

// The dedupe filter. Of the repeats that have the same sites only the best stays,
// and the sites of one repeat may not overlap.

import (
	"slices"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/outline/internal/cost"
)

// maxTries bounds the plans for one set of sites.
const maxTries = 8

// keepBest plans the windows that have just these sites, the longest first, and
// keeps the best. The others would add nothing.
func (f *finder) keepBest(sites []int32) {
	var best Candidate
	var bestScore cost.Score
	tries := maxTries
	for i := len(f.stops) - 1; i >= 0 && tries > 0; i-- {
		w := &f.stops[i]
		if f.planner.bound(w, len(sites)) <= bestScore {
			continue
		}
		score := f.planner.bestLayout(w, sites).score
		if score > 0 || !f.code.isOld(sites[0]) { // old code is quick to refuse, and does so at all lengths but a few
			tries--
		}
		if score > bestScore {
			best, bestScore = Candidate{sites, w.length, rank(score)}, score
		}
	}
	if bestScore > 0 {
		f.found = append(f.found, best)
	}
}

// covered reports whether another path of the search has these sites too, with
// one operand fewer.
func (f *finder) covered(sites []int32, forked *forks) bool {
	for _, at := range forked.offsets[:forked.n] {
		place := sites[0] + at
		if (f.code.isConstant(place) || f.code.kindAt(place).AnyOffset) && !f.code.differs(sites, at) {
			return true
		}
	}
	return false
}

// DropOverlaps sorts sites, and drops each that overlaps an earlier one.
func DropOverlaps(sites []int32, length int32) []int32 {
	slices.Sort(sites)
	kept := sites[:1]
	for _, s := range sites[1:] {
		if s >= kept[len(kept)-1]+length {
			kept = append(kept, s)
		}
	}
	return kept
}

// dedupeFilter returns the sites that do not overlap, if they could still pay.
func (p *Planner) dedupeFilter(w *window, sites []int32) ([]int32, Reason) {
	apart := DropOverlaps(slices.Clone(sites), w.length)
	if p.ceiling(w, len(apart)) <= 0 {
		return nil, Overlaps
	}
	return apart, Accepted
}

// thin returns, of sites that are mostly turns of the same periodic code, a few that
// are far enough apart to grow to full length. Of other sites it returns none.
func thin(sites []int32) []int32 {
	if len(sites) < 2*maxLength {
		return nil
	}
	apart := set.From(DropOverlaps(slices.Clone(sites), maxLength))
	if apart.Size()*sitesPerStart > len(sites) {
		return nil
	}
	// They must stay in the order of the suffix array.
	return slices.DeleteFunc(slices.Clone(sites), func(s int32) bool { return !apart.Contains(s) })
}
