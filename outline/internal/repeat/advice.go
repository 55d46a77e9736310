package repeat

// Code that has not changed since the previous release gets the sites that it had, and no others.

import (
	"slices"

	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/previous"
)

// oldHelperBonus, in bytes, keeps a helper of the previous release that only just paid.
const oldHelperBonus = 32

// isOld reports whether the code at a place is to keep its sites.
func (x *Index) isOld(place int32) bool { return x.advice != nil && x.spans[place].IsOld() }

// The shares of its score that a site keeps.
const (
	unfaithful cost.Score = 0
	reshaped   cost.Score = 1
	faithful   cost.Score = 8
)

// fidelity says how well a site agrees with the previous release. One in new code always does.
func (x *Index) fidelity(l *layout, w *window, site int32) cost.Score {
	span := previous.Join(x.spans[site:][:w.length])
	switch helpers := x.advice.Helpers(span); {
	case !x.isOld(site) || slices.Contains(helpers, l.signature):
		return faithful
	case len(helpers) > 0 || !span.IsOld():
		return reshaped
	}
	return unfaithful
}

// OldSite returns the span of some code, and whether that is an old site which is yet to be made.
func (x *Index) OldSite(site, length int32) (span previous.Span, found bool) {
	if !x.isOld(site) {
		return span, false
	}
	span = previous.Join(x.spans[site:][:length])
	return span, len(x.advice.Helpers(span)) > 0
}
