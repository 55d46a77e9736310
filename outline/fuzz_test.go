package outline_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
	"wasm-outline/outline"
)

// Whatever validates goes through, and so passes the equivalence check.
func FuzzPipeline(f *testing.F) {
	for seed := range uint64(12) {
		f.Add(binary.Encode(gen.Module(seed, gen.All)), byte(seed*37))
	}
	f.Fuzz(func(t *testing.T, data []byte, choice byte) {
		m, err := binary.Decode(t.Context(), data)
		if err != nil || validate.Module(t.Context(), m) != nil {
			_, err = outline.Run(t.Context(), data, outline.Options{})
			require.Condition(t, func() bool { return err != nil || m == nil }, "an invalid module went through")
			return
		}
		m.Customs = nil // some are refused by design
		input := binary.Encode(m)
		opts := outline.Options{
			Level: outline.Level(choice % 3 % 2), Exhaustive: choice%3 == 2,
			MultiValue: outline.Permission(choice / 3 % 3),
			Target:     outline.Target(choice / 9 % 2), Renumber: choice/18%2 == 1,
		}
		result, err := outline.Run(t.Context(), input, opts)
		require.NoError(t, err)
		if !opts.Exhaustive {
			require.LessOrEqual(t, len(result.Module), len(input))
		}
	})
}
