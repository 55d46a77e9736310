package gen_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
)

func Example() {
	m := gen.Module(42, gen.Wazero)
	fmt.Println(validate.Module(context.Background(), m), m.Imports[0].Name, m.Exports[len(m.Exports)-1].Name)
	// Output: <nil> trace state
}

func TestValidAndEveryInstruction(t *testing.T) {
	var seen [ir.NumOpcodes]bool
	for seed := range uint64(3000) {
		m, err := binary.Decode(t.Context(), binary.Encode(gen.Module(seed, gen.All)))
		require.NoError(t, err, "seed %d", seed)
		require.NoError(t, validate.Module(t.Context(), m), "seed %d", seed)
		for _, f := range m.Funcs {
			for _, in := range f.Instrs {
				seen[in.Op] = true
			}
		}
	}
	for op := ir.OpInvalid + 1; op < ir.NumOpcodes; op++ {
		assert.True(t, seen[op], "no program has %s", op)
	}
}

func TestOnlyAllowedFeatures(t *testing.T) {
	oneResult := gen.All &^ gen.Features(ir.FeatureMultiValue)
	for _, allowed := range []gen.Features{0, gen.Wazero, gen.V8, oneResult, gen.Features(ir.FeatureGC)} {
		for seed := range uint64(200) {
			m := gen.Module(seed, allowed)
			require.NoError(t, validate.Module(t.Context(), m), "seed %d", seed)
			var used gen.Features
			for _, f := range m.Funcs {
				for _, in := range f.Instrs {
					used |= gen.Features(in.Op.Info().Features)
					if in.Op.Has(ir.EffectOpens) {
						if _, indexed := f.BlockType(in).Index(); indexed {
							used |= gen.Features(ir.FeatureMultiValue)
						}
					}
				}
			}
			for _, typ := range m.Types {
				if len(typ.Results) > 1 {
					used |= gen.Features(ir.FeatureMultiValue)
				}
			}
			if len(m.Memories) > 1 {
				used |= gen.MultiMemory
			}
			if m.Memories[0].Is64 {
				used |= gen.Memory64
			}
			require.Zero(t, used&^allowed, "seed %d of %#x", seed, allowed)
		}
	}
}

func TestSeedDecides(t *testing.T) {
	for seed := range uint64(50) {
		first := binary.Encode(gen.Module(seed, gen.All))
		require.Equal(t, first, binary.Encode(gen.Module(seed, gen.All)))
		require.NotEqual(t, first, binary.Encode(gen.Module(seed+1, gen.All)))
	}
}

func BenchmarkModule(b *testing.B) {
	var seed uint64
	for b.Loop() {
		seed++
		gen.Module(seed, gen.V8)
	}
}

// A program that trapped or threw at once would hide what an outliner did to it.
func TestMostCallsReturn(t *testing.T) {
	var calls, traps, exceptions int
	for seed := range uint64(500) {
		lines, err := gen.Trace(t.Context(), gen.Module(seed, gen.All))
		require.NoError(t, err, "seed %d", seed)
		for _, line := range lines {
			if strings.HasPrefix(line, "run") {
				calls++
				traps += strings.Count(line, ": trap")
				exceptions += strings.Count(line, ": exception")
			}
		}
	}
	t.Logf("%d calls, %d traps, %d exceptions", calls, traps, exceptions)
	assert.Positive(t, traps)
	assert.Positive(t, exceptions)
	assert.Less(t, traps+exceptions, calls/3)
}
