package pass

// While the rounds run, "local.tee $x" is spelt "local.set $x  local.get $x". So code
// that gets a value as it is computed is the same repeat as code that reads it later.

import (
	"context"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/unit"
)

// SplitTees spells each local.tee so, and JoinAccesses undoes that.
func SplitTees(ctx context.Context, u *unit.Unit) error {
	return u.EachFunc(ctx, func() func(uint32) {
		editor := u.NewEditor()
		var instrs []ir.Instr
		var origins []int32
		return func(index uint32) {
			instrs, origins = instrs[:0], origins[:0]
			for i, in := range u.Module.Funcs[index].Instrs {
				if in.Op == ir.OpLocalTee {
					instrs, origins = append(instrs, ir.New(ir.OpLocalSet, in.Index())), append(origins, int32(i))
					in.Op = ir.OpLocalGet
				}
				instrs, origins = append(instrs, in), append(origins, int32(i))
			}
			editor.Replace(index, instrs, origins)
		}
	})
}

// JoinAccesses joins neighbours that move the same value, as a local.set and a local.get do.
// The rounds count on that having been done.
func JoinAccesses(ctx context.Context, u *unit.Unit) error {
	return u.EachFunc(ctx, func() func(uint32) { return newPeephole(u).rewrite })
}
