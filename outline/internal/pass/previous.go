package pass

// The passes that read the previous release. Others then follow its advice, where there is any.

import (
	"context"

	"wasm-outline/outline/internal/previous"
	"wasm-outline/outline/internal/unit"
)

// MatchPrevious finds the code that has not changed since the previous release, and where its sites were.
func MatchPrevious(ctx context.Context, u *unit.Unit) (err error) {
	if u.Previous() == nil {
		return nil
	}
	u.Advice, err = previous.Match(ctx, u.Module, u.Previous())
	return err
}

// AlignPrevious finds each instruction in the previous release.
func AlignPrevious(ctx context.Context, u *unit.Unit) error {
	if u.Advice == nil {
		return nil
	}
	return u.Advice.Align(ctx, u.Module)
}
