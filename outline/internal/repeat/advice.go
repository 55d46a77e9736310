package repeat

// Code that has not changed since the previous release gets the sites that it had, and no others.

import (
	"slices"

	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/previous"
)

// oldCodeDiscount divides the price that an old site must at least pay. An edit moves the
// estimate of heat far and wide, and that alone should not take a site away.
const oldCodeDiscount = 8

// leastPrice returns what a site must at least pay for running some more instructions at a place.
func (x *Index) leastPrice(place int32, instructions int) cost.Score {
	if x.isOld(place) {
		return x.prices[place].Times(instructions) / oldCodeDiscount
	}
	return x.prices[place].Times(instructions)
}

// afterPrice returns a site's score once it has paid. An old site that needs the discount keeps only
// a part of what is left, so that the helpers are chosen in about the order in which they were.
func (x *Index) afterPrice(site int32, score, price cost.Score) cost.Score {
	const part = 4
	if x.isOld(site) {
		return max(score-price, (score-price/oldCodeDiscount)/part)
	}
	return score - price
}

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
	isAlike := func(h *previous.Helper) bool { return h.Signature == l.signature }
	switch helpers := x.advice.Helpers(span); {
	case !x.isOld(site) || slices.ContainsFunc(helpers, isAlike):
		return faithful
	case len(helpers) > 0 || !span.IsOld():
		return reshaped
	}
	return unfaithful
}

// OldHelpers returns those that stood for some code, and are yet to be made there.
func (x *Index) OldHelpers(site, length int32) []*previous.Helper {
	if !x.isOld(site) {
		return nil
	}
	return x.advice.Helpers(previous.Join(x.spans[site:][:length]))
}
