package pass

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/unittest"
)

func TestAPassOutOfOrderIsRefusedByName(t *testing.T) {
	passes := pipeline(new(Data))
	require.NoError(t, checkOrder(passes))
	i := slices.IndexFunc(passes, func(p Pass) bool { return p.Name == "order operands" })
	passes[i], passes[i+1] = passes[i+1], passes[i]
	assert.EqualError(t, checkOrder(passes), `the pass "order operands" must come before "simplify branches"`)
}

// So the rules are complete, and each pass has one that holds it.
func TestEveryOrderThatKeepsTheRulesIsProved(t *testing.T) {
	sample, err := os.ReadFile("../../../docs/sample/sample.wasm")
	require.NoError(t, err)
	for seed := range uint64(24) {
		m := gen.Module(seed, gen.All)
		if seed < 4 {
			m, err = binary.Decode(t.Context(), sample)
			require.NoError(t, err)
		}
		passes, random := pipeline(new(Data)), rand.New(rand.NewPCG(seed, 1))
		for range 300 {
			swapped, i := slices.Clone(passes), random.IntN(len(passes)-1)
			swapped[i], swapped[i+1] = swapped[i+1], swapped[i]
			if checkOrder(swapped) == nil {
				passes = swapped
			}
		}
		u := unittest.New(t, m, cost.Goal{Smallest: seed%2 == 0, Renumber: seed%3 == 0, PackData: seed%4 < 2})
		require.NoError(t, run(t.Context(), u, passes, Hooks{}))
		unittest.Check(t, u)
	}
}
