package heat_test

import (
	endian "encoding/binary"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/recording"
	"wasm-outline/internal/testing/gen"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/interp"
	"wasm-outline/outline/internal/heat"
)

// countEverything puts a counter before each instruction, in order.
func countEverything(m *ir.Module) {
	zero := ir.Code{Instrs: []ir.Instr{{Op: ir.OpI64Const}, {Op: ir.OpEnd}}}
	for f := range m.Funcs {
		var code []ir.Instr
		for _, in := range m.Funcs[f].Instrs {
			g := uint32(len(m.Globals))
			m.Globals = append(m.Globals, ir.Global{Type: ir.I64, Mutable: true, Init: zero})
			code = append(code, ir.New(ir.OpGlobalGet, g), ir.New(ir.OpI64Const, 1), ir.Instr{Op: ir.OpI64Add},
				ir.New(ir.OpGlobalSet, g), in)
		}
		m.Funcs[f].Instrs = code
	}
}

func TestDerivedCountsEqualACounterOnEveryInstruction(t *testing.T) {
	exact := 0
	for seed := range uint64(200) {
		p := decode(t, binary.Encode(gen.Module(seed, gen.All)))
		cutShort := len(p.Tags) > 0
		work := func(instance *interp.Instance) {
			for _, e := range p.Exports {
				if e.Kind == ir.ExternFunc {
					f := instance.Funcs[e.Index]
					_, err := f.Call(t.Context(), slices.Repeat([]interp.Value{interp.I32(6)}, len(f.Params()))...)
					cutShort = cutShort || err != nil
				}
			}
		}
		counts, err := heat.Counts(t.Context(), read(t, p.record(t, work)), p.Module)
		require.NoError(t, err)

		naive := decode(t, p.file).Module
		countEverything(naive)
		instance := instantiate(t, naive)
		work(instance)
		truth := instance.Globals[len(p.Globals):]
		got := slices.Concat(counts...)
		require.Len(t, got, len(truth))
		for i, count := range got {
			if want := truth[i].Get().Bits; count < want || count > want && !cutShort {
				require.Equal(t, want, count, "seed %d, instruction %d", seed, i)
			}
		}
		if !cutShort {
			exact++
		}
	}
	assert.Greater(t, exact, 20)
}

func version1(t testing.TB) (program, []byte) {
	t.Helper()
	wat, err := os.ReadFile("testdata/version1.wat")
	require.NoError(t, err)
	file, err := os.ReadFile("testdata/version1.profile")
	require.NoError(t, err)
	return parse(t, string(wat)), file
}

func counted(t *testing.T, p program, file []byte) map[uint32]uint64 {
	t.Helper()
	counts, err := heat.Counts(t.Context(), read(t, file), p.Module)
	require.NoError(t, err)
	return marks(p, func(f uint32) []uint64 { return counts[f] })
}

func TestVersion1StillOpens(t *testing.T) {
	p, file := version1(t)
	counts := counted(t, p, file)
	for mark, want := range map[uint32]uint64{3: 100, 10: 25, 80: 25, 20: 5, 30: 20, 40: 50, 60: 0} {
		assert.Equal(t, want, counts[mark], "i32.const %d", mark)
	}
	assert.Equal(t, file, p.run(t, "run", 100), "what is written changed, so the version must")
}

func fileOf(plan *recording.Plan, count func(i int) uint64) []byte {
	for i, c := range slices.Concat(plan.Funcs...) {
		plan.Items[c.Item] = count(i)
	}
	file, _ := endian.Append(nil, endian.LittleEndian, plan.Items)
	return file
}

const branchyLoop = `(func (param i32)
	(drop (i32.const 1))
	(loop (if (local.get 0) (then (drop (i32.const 2))) (else (drop (i32.const 3)))) (br_if 0 (local.get 0)))
	(drop (i32.const 4)))`

func TestFewerCountersWhereTheyDoNotFit(t *testing.T) {
	p := parse(t, `(module `+branchyLoop+` (func (param i32) (if (local.get 0) (then nop))))`)
	for _, c := range []struct {
		counters, bytes int
		want            [2]int
	}{
		{6, 1, [2]int{4, 2}}, {5, 1, [2]int{2, 2}}, {3, 1, [2]int{2, 1}}, {2, 1, [2]int{1, 1}}, {1, 1, [2]int{0, 1}},
		{6, ir.MaxFunctionBytes / 3, [2]int{2, 2}}, {6, ir.MaxFunctionBytes, [2]int{0, 0}},
	} {
		plan, err := recording.NewPlan(t.Context(), p.Module, c.counters, c.bytes)
		require.NoError(t, err)
		assert.Equal(t, c.want, [2]int{len(plan.Funcs[0]), len(plan.Funcs[1])}, "%+v", c)
	}

	plan, err := recording.NewPlan(t.Context(), p.Module, 4, 1)
	require.NoError(t, err)
	counts := counted(t, p, fileOf(plan, func(i int) uint64 { return []uint64{7, 900, 0, 0}[i] }))
	assert.Equal(t, map[uint32]uint64{1: 7, 2: 900, 3: 900, 4: 7}, counts)
}

func TestHugeCountsKeepTheirProportions(t *testing.T) {
	p := parse(t, `(module `+branchyLoop+`)`)
	plan, err := recording.NewPlan(t.Context(), p.Module, 4, 1)
	require.NoError(t, err)
	counts := counted(t, p, fileOf(plan, func(i int) uint64 { return []uint64{1, 1 << 63, 3 << 61, 1}[i] }))
	assert.Equal(t, 3*counts[3], counts[2])
	assert.Equal(t, uint64(1), counts[1])
}
