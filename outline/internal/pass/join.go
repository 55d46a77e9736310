package pass

import (
	"context"

	"wasm-outline/outline/internal/pack"
	"wasm-outline/outline/internal/unit"
)

// joinSegments spends a share of the raw saving on zeros between data segments, which
// compress better than the headers that they replace.
func (d *Data) joinSegments(_ context.Context, u *unit.Unit) error {
	if u.Model.ZerosPercent == 0 || len(u.Module.Datas) < 2 {
		return nil
	}
	opts := dataOptions(u)
	saving := u.Saving()
	if d.Layout != nil {
		saving += d.Layout.Saved
	}
	joined := pack.Join(u.Module, d.Layout, opts, saving*u.Model.ZerosPercent/100)
	if joined == nil {
		return nil
	}
	if d.Layout != nil {
		u.Spend(joined.Needs.Minus(d.Layout.Needs))
	}
	d.useLayout(u, joined, opts)
	return nil
}
