package outline_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
	"wasm-outline/outline"
)

func BenchmarkRun(b *testing.B) {
	for _, name := range []string{"rabin", "sqlite", "zxing", "resvg"} {
		for level, opts := range map[string]outline.Options{"Os": {}, "Oz": {Level: outline.Smallest}} {
			b.Run(name+"/"+level, func(b *testing.B) {
				module := testenv.Corpus(b, name+".oz")
				b.SetBytes(int64(len(module)))
				b.ReportAllocs()
				for b.Loop() {
					_, err := outline.Run(b.Context(), module, opts)
					require.NoError(b, err)
				}
			})
		}
	}
}
