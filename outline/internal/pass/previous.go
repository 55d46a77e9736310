package pass

// The passes that read the previous release. Others then follow its advice, where there is any.

import (
	"context"

	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/previous"
	"wasm-outline/outline/internal/unit"
)

// oldCodeDiscount divides the prices in code that has not changed. An edit moves the
// estimate of heat far and wide, and that alone should not take a site away.
const oldCodeDiscount = 8

// MatchPrevious finds the code that has not changed since the previous release, and where its sites were.
func MatchPrevious(ctx context.Context, u *unit.Unit) (err error) {
	if u.Previous() == nil {
		return nil
	}
	if u.Advice, err = previous.Match(ctx, u.Module, u.Previous()); err != nil || u.Model.Goal.Previous != cost.KeepSites {
		return err
	}
	return u.EachFunc(ctx, func() func(uint32) {
		return func(index uint32) {
			for i := range u.Funcs[index].Prices {
				if u.Advice.Funcs[index].Spans[i].IsOld() {
					u.Funcs[index].Prices[i] /= oldCodeDiscount
				}
			}
		}
	})
}

// AlignPrevious finds each instruction in the previous release.
func AlignPrevious(ctx context.Context, u *unit.Unit) error {
	if u.Advice == nil {
		return nil
	}
	return u.Advice.Align(ctx, u.Module)
}
