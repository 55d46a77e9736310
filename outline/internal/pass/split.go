package pass

import (
	"context"

	"wasm-outline/ir"
	"wasm-outline/ir/flow"
	"wasm-outline/outline/internal/unit"
)

// SplitLocals gives each web a local of its own. Compilers let unrelated values share
// a local, by chance in one copy of some code and not in another, which would keep the
// copies from being one repeat. NameLocals joins the webs again.
func SplitLocals(ctx context.Context, u *unit.Unit) error {
	return u.EachFunc(ctx, func() func(uint32) {
		var finder flow.WebFinder
		var types []ir.ValType
		return func(index uint32) {
			f := &u.Module.Funcs[index]
			types = u.Module.LocalTypes(f, types)
			params := len(u.Module.Types[f.Type].Params)
			webs, packable := finder.Split(&f.Code, types, params)
			if webs == nil {
				u.Funcs[index].Kept = true // the check could not follow it either
			} else if packable && len(webs.Local) <= ir.MaxLocals && !u.Funcs[index].KeepsLocals {
				u.SplitLocals(index, webs, types)
			}
		}
	})
}
