package verify_test

// Tests on what the outliner really makes.

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
	"wasm-outline/outline/verify"
)

func outlined(t testing.TB, file []byte, opts outline.Options) []byte {
	result, err := outline.Run(t.Context(), file, opts)
	require.NoError(t, err)
	return result.Module
}

func TestGeneratedProgramsAgreeOutlinedAndRenumbered(t *testing.T) {
	for seed := range uint64(3) {
		a := binary.Encode(gen.Module(seed, gen.All))
		b, _ := shuffle(t, outlined(t, a, outline.Options{Exhaustive: true}), seed)
		require.NoError(t, compare(t, a, b, verify.Options{Seed: seed}).Err(), "seed %d", seed)
	}
}

func TestMostHelpersOfARealModuleRun(t *testing.T) {
	a := testenv.Corpus(t, "yoga.oz")
	b := outlined(t, a, outline.Options{Level: outline.Smallest})
	renumbered, _ := shuffle(t, b, 1)
	for _, b := range [][]byte{b, renumbered} {
		report := compare(t, a, b, verify.Options{})
		require.NoError(t, report.Err())
		assert.Greater(t, report.Helpers.Ran, report.Helpers.Total*2/3)
	}
}

// Some damage lies on a path that no trial takes, or changes nothing that can be seen.
func TestMostDamageToARealModuleIsFound(t *testing.T) {
	a := testenv.Corpus(t, "sax.oz")
	original, err := binary.Skim(a)
	require.NoError(t, err)
	b, r := outlined(t, a, outline.Options{Level: outline.Smallest}), rand.New(rand.NewPCG(1, 1))
	const tries = 16
	found := 0
	for range tries {
		m, err := binary.Decode(t.Context(), b)
		require.NoError(t, err)
		var adds []*ir.Instr
		for _, helper := range m.Funcs[len(original.Funcs):] {
			for i, in := range helper.Instrs {
				if in.Op == ir.OpI32Add {
					adds = append(adds, &helper.Instrs[i])
				}
			}
		}
		adds[r.IntN(len(adds))].Op = ir.OpI32Sub
		if compare(t, a, binary.Encode(m), verify.Options{}).Difference != nil {
			found++
		}
	}
	t.Log(found, "of", tries)
	assert.Greater(t, found, tries/2)
}
