package pass

import (
	"context"

	"wasm-outline/internal/fold"
	"wasm-outline/ir"
	"wasm-outline/outline/internal/equivalence"
	"wasm-outline/outline/internal/unit"
)

// FoldConstants replaces arithmetic on constants by its result, where that is
// shorter. It finds work only in modules that no optimiser has seen.
func FoldConstants(ctx context.Context, u *unit.Unit) error {
	return u.EachFunc(ctx, func() func(uint32) {
		folder := fold.Folder{KeepsTraps: true}
		editor := u.NewEditor()
		return func(index uint32) {
			f := &u.Module.Funcs[index]
			folded := f.Code
			origins := folder.Code(&folded)
			for i := 1; i < len(origins); i++ {
				if length := origins[i] - origins[i-1]; length > 1 {
					var value ir.Code
					value.Instrs = []ir.Instr{value.Adopt(&folded, folded.Instrs[i-1])}
					claim := equivalence.Fold{Offset: f.Instrs[origins[i-1]].Pos, Length: int(length), Value: value}
					u.Witness.Respelt[index].Folds = append(u.Witness.Respelt[index].Folds, claim)
				}
			}
			if origins != nil {
				f.Words = folded.Words
				editor.Replace(index, folded.Instrs, origins)
			}
		}
	})
}
