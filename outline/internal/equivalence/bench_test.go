package equivalence_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/equivalence"
)

func BenchmarkCheck(b *testing.B) {
	for _, name := range []string{"sqlite", "resvg"} {
		for level, goal := range map[string]cost.Goal{"Os": {}, "Oz": {Smallest: true}} {
			b.Run(name+"/"+level, func(b *testing.B) {
				p := outlined(b, testenv.Corpus(b, name+".oz"), goal)
				b.SetBytes(int64(len(p.before)))
				b.ReportAllocs()
				for b.Loop() {
					require.NoError(b, equivalence.Check(b.Context(), p.before, p.after, p.claim))
				}
			})
		}
	}
}
