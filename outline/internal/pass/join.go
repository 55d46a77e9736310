package pass

import (
	"context"

	"wasm-outline/outline/internal/pack"
	"wasm-outline/outline/internal/unit"
)

// JoinSegments spends a share of the raw saving on zeros between data segments, which
// compress better than the headers that they replace.
func JoinSegments(_ context.Context, u *unit.Unit) error {
	if u.Model.ZerosPercent == 0 || len(u.Module.Datas) < 2 {
		return nil
	}
	opts := dataOptions(u)
	joined := pack.Join(u.Module, u.Data, opts, u.Saving()*u.Model.ZerosPercent/100)
	if joined == nil {
		return nil
	}
	if u.Data != nil {
		u.Allowance = u.Allowance.Plus(u.Data.Needs.Minus(joined.Needs))
	}
	useLayout(u, joined, opts)
	return nil
}
