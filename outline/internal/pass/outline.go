package pass

// The rounds of outlining:
//
//	stringify -> suffix tree -> filters -> choose -> rewrite

import (
	"context"

	"wasm-outline/outline/internal/choose"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/repeat"
	"wasm-outline/outline/internal/rewrite"
	"wasm-outline/outline/internal/unit"
)

// Outline moves repeats into helpers, in rounds. Each round's helpers take part in the next.
func Outline(ctx context.Context, u *unit.Unit) error {
	var changes *repeat.Changes
	exhausted := !u.Allowance.Covers(cost.Helper(0))
	for i, round := range u.Model.Rounds {
		if exhausted {
			break
		}
		u.Progress(float64(i) / float64(len(u.Model.Rounds)))
		terms, number := repeat.NewTerms(u, round), i+1
		terms.IsLast = number == len(u.Model.Rounds)
		code, candidates, err := repeat.Find(ctx, u, searched(u, number), changes, terms, nil)
		if err != nil {
			return err
		}
		for index := range code.Unanalysed.Items() {
			u.Funcs[index].Kept = true // the check could not follow it either
		}
		choice, err := choose.Helpers(ctx, u, code, candidates, terms)
		if err != nil {
			return err
		}
		u.Spend(choice.Spent)
		exhausted = choice.Exhausted
		changes, err = rewrite.Apply(ctx, u, code, choice.Helpers, number, layerOf(u, number))
		if err != nil {
			return err
		}
	}
	return nil
}

// Survey is one more round, which takes nothing and tells a listener why.
func Survey(ctx context.Context, u *unit.Unit, listener repeat.Listener) error {
	funcs := searched(u, len(u.Model.Rounds)+1)
	_, _, err := repeat.Find(ctx, u, funcs, nil, repeat.NewTerms(u, cost.Round{}), listener)
	return err
}

// layerOf returns the layer of a round's helpers. Past the bound on depth, all
// rounds add to the last layer.
func layerOf(u *unit.Unit, round int) int {
	if u.Model.MaxDepth > 0 {
		return min(round, u.Model.MaxDepth)
	}
	return round
}

// searched returns the functions in which a round may have sites.
func searched(u *unit.Unit, round int) (funcs []uint32) {
	layer := layerOf(u, round)
	for i := range u.Funcs {
		if f := &u.Funcs[i]; !f.Kept && (f.Helper == nil || f.Helper.Layer < layer) {
			funcs = append(funcs, uint32(i))
		}
	}
	return funcs
}
