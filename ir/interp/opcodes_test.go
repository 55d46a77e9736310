package interp_test

import (
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"wasm-outline/ir"
	wasm "wasm-outline/ir/binary"
	"wasm-outline/ir/interp"
)

// typedByTable reports whether a test can make up a use of op from its row alone.
func typedByTable(op ir.Opcode) bool {
	return op.Info().Fixed && !slices.ContainsFunc(op.Info().In, ir.ValType.IsRef)
}

// wrap returns a module whose export "f" runs one instruction on its arguments.
func wrap(op ir.Opcode) *ir.Module {
	info, f := op.Info(), ir.Func{}
	concrete := func(types []ir.ValType) []ir.ValType {
		types = slices.Clone(types)
		if i := slices.Index(types, ir.Addr); i >= 0 {
			types[i] = ir.I32
			if last := len(types) - 1; types[last] == ir.Addr {
				types[last] = ir.I32
			}
		}
		return types
	}
	for i := range info.In {
		f.Instrs = append(f.Instrs, ir.New(ir.OpLocalGet, uint32(i)))
	}
	in := ir.Instr{Op: op}
	switch info.Imm {
	case ir.ImmMem, ir.ImmMemLane:
		in = ir.NewMem(op, ir.MemArg{Offset: 8, Align: uint32(math.Log2(float64(info.Width)))})
		if info.Imm == ir.ImmMemLane {
			in = ir.NewMem(op, ir.MemArg{Offset: 8, Lane: 1})
		}
	case ir.ImmLane, ir.ImmI32, ir.ImmI64, ir.ImmF32, ir.ImmF64:
		in.Imm = 1
	case ir.ImmV128, ir.ImmShuffle:
		in = f.NewV128(op, [16]byte{31, 0, 16, 15, 7, 8, 9, 30, 1, 1, 20, 3, 4, 5, 6, 2})
	}
	f.Instrs = append(f.Instrs, in, ir.Instr{Op: ir.OpEnd})
	return &ir.Module{
		Types:    []ir.Type{{Params: concrete(info.In), Results: concrete(info.Out)}},
		Funcs:    []ir.Func{f},
		Memories: []ir.Memory{{Limits: ir.Limits{Min: 1, Max: 2, HasMax: true}}},
		Exports:  []ir.Export{{Name: "f"}},
		Datas: []ir.Data{
			{
				Offset: ir.Code{Instrs: []ir.Instr{{Op: ir.OpI32Const}, {Op: ir.OpEnd}}},
				Bytes:  []byte(strings.Repeat("\x81\x02\xf3\x74\x00", 20)),
			},
		},
	}
}

// An instruction without a definition panics, so running each one shows that none is forgotten.
func TestEveryInstructionRuns(t *testing.T) {
	var ran [ir.NumOpcodes]bool
	for op := ir.OpInvalid + 1; op < ir.NumOpcodes; op++ {
		if !typedByTable(op) {
			continue
		}
		m := wrap(op)
		inst, err := interp.NewStore(interp.Limits{}).Instantiate(t.Context(), m, nil)
		require.NoError(t, err, op)
		var args []interp.Value
		for _, p := range m.Types[0].Params {
			args = append(args, interp.Value{Type: p, Bits: 8})
		}
		_, err = inst.Invoke(t.Context(), "f", args...)
		ran[op] = err == nil || errors.Is(err, interp.TrapUnshared)
	}

	source, err := os.ReadFile("testdata/untyped.wat")
	require.NoError(t, err)
	m := parse(t, string(source))
	inst, err := interp.NewStore(interp.Limits{}).Instantiate(t.Context(), m, nil)
	require.NoError(t, err)
	for _, e := range m.Exports {
		want, err := strconv.Atoi(e.Name[strings.LastIndex(e.Name, " ")+1:])
		require.NoError(t, err)
		assert.Equal(t, int32(want), call(t, inst, e.Name), e.Name)
	}
	for _, f := range m.Funcs {
		for _, in := range f.Instrs {
			ran[in.Op] = true
		}
	}
	for op := ir.OpInvalid + 1; op < ir.NumOpcodes; op++ {
		assert.True(t, ran[op], "%s did not run; if it is new, use it in testdata/untyped.wat", op)
	}
}

// edgy returns 64 bits whose lanes of some width are often at a limit of their type.
func edgy(r *rand.Rand) uint64 {
	floats := []float64{
		0, math.Copysign(0, -1), .5, -.5, 1.5, -2.5, -1, 1 << 31, -(1 << 31), -(1<<31 + 1), 1 << 32, 1 << 63,
		-(1 << 63), 1 << 64, math.Inf(1), math.Inf(-1), math.NaN(),
	}
	switch r.IntN(6) {
	case 0:
		return r.Uint64()
	case 1:
		return math.Float64bits(floats[r.IntN(len(floats))])
	case 2:
		lane := func() uint64 { return uint64(math.Float32bits(float32(floats[r.IntN(len(floats))]))) }
		return lane()<<32 | lane()
	case 3:
		return uint64(r.IntN(72))
	}
	var bits uint64
	width := 8 << r.IntN(4)
	for range 64 / width {
		top := uint64(1) << (width - 1)
		bits = bits<<width | [...]uint64{0, 1, top - 1, top, top + 1, 2*top - 1}[r.IntN(6)]
	}
	return bits
}

// canonical replaces each NaN in the result of arithmetic on floats, where engines may differ.
func canonical(op ir.Opcode, words []uint64) []uint64 {
	name := op.String()
	if op.Info().Imm != ir.ImmNone || strings.Contains(name, "reinterpret") {
		return words
	}
	for i, w := range words {
		if strings.HasPrefix(name, "f64") && math.IsNaN(math.Float64frombits(w)) {
			words[i] = 0x7ff8 << 48
		}
		for shift := 0; shift < 64 && strings.HasPrefix(name, "f32"); shift += 32 {
			if w>>shift&math.MaxInt32 > 0x7f800000 {
				words[i] = words[i]&^(math.MaxUint32<<shift) | 0x7fc00000<<shift
			}
		}
	}
	return words
}

func words(values []interp.Value) (out []uint64) {
	for _, v := range values {
		out = append(out, v.Bits)
		if v.Type == ir.V128 {
			out = append(out, v.High)
		}
	}
	return out
}

func TestInstructionsAgreeWithWazero(t *testing.T) {
	ctx, r := t.Context(), rand.New(rand.NewPCG(1, 2))
	config := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesThreads)
	runtime := wazero.NewRuntimeWithConfig(ctx, config)
	defer runtime.Close(ctx)
	for op := ir.OpInvalid + 1; op < ir.NumOpcodes; op++ {
		if !typedByTable(op) || op.Info().Features&(ir.FeatureRelaxedSIMD|ir.FeatureWideArithmetic) != 0 {
			continue
		}
		m := wrap(op)
		ours, err := interp.NewStore(interp.Limits{}).Instantiate(ctx, m, nil)
		require.NoError(t, err)
		theirs, err := runtime.Instantiate(ctx, wasm.Encode(m))
		require.NoError(t, err, op)
		for range 300 {
			var args []interp.Value
			for i, p := range m.Types[0].Params {
				v := interp.Value{Type: p, Bits: edgy(r)}
				switch {
				case op.Info().In[i] == ir.Addr && r.IntN(8) > 0:
					v.Bits = uint64(r.IntN(3))*(1<<16-32)>>1&^7 + uint64(r.IntN(4)*r.IntN(9))
				case p == ir.V128:
					v.High = edgy(r)
				case p == ir.I32 || p == ir.F32:
					v.Bits &= math.MaxUint32
				}
				args = append(args, v)
			}
			got, gotErr := ours.Invoke(ctx, "f", args...)
			want, wantErr := theirs.ExportedFunction("f").Call(ctx, words(args)...)
			require.Equal(t, wantErr != nil, gotErr != nil, "%s %v: %v, want %v", op, args, gotErr, wantErr)
			if len(got) > 0 {
				if t := got[0].Type; t == ir.I32 || t == ir.F32 {
					want[0] &= math.MaxUint32
				}
				require.Equal(t, canonical(op, want), canonical(op, words(got)), "%s %v", op, args)
			}
		}
		memory, _ := theirs.Memory().Read(0, theirs.Memory().Size())
		require.True(t, slices.Equal(memory, ours.Memories[0].Bytes()), op)
		require.NoError(t, theirs.Close(ctx))
	}
}

func TestFloatsAreAlikeOnEveryMachine(t *testing.T) {
	run := func(op ir.Opcode, args ...interp.Value) interp.Value {
		inst, err := interp.NewStore(interp.Limits{}).Instantiate(t.Context(), wrap(op), nil)
		require.NoError(t, err)
		results, err := inst.Invoke(t.Context(), "f", args...)
		require.NoError(t, err)
		return results[0]
	}
	odd := interp.Value{Type: ir.F32, Bits: 0xffa12345}
	assert.EqualValues(t, 0x7fc00000, run(ir.OpF32Add, odd, interp.F32(1)).Bits)
	assert.EqualValues(t, 0x7fc00000, run(ir.OpF32Min, odd, interp.F32(1)).Bits)
	assert.EqualValues(t, 0x7fa12345, run(ir.OpF32Neg, odd).Bits)
	assert.Equal(t, uint64(0x7ff8<<48), run(ir.OpF64PromoteF32, odd).Bits)
	assert.Equal(t, uint64(0x7ff8<<48), run(ir.OpF64Div, interp.F64(0), interp.F64(0)).Bits)
	// Rounded once: through an f64 it would come out one lower.
	pastHalfway := interp.Value{Type: ir.I64, Bits: 0x8000008000000001}
	assert.EqualValues(t, 0x5f000001, run(ir.OpF32ConvertI64U, pastHalfway).Bits)

	splat := func(f float64) interp.Value {
		var b [16]byte
		binary.LittleEndian.PutUint64(b[:], math.Float64bits(f))
		return interp.V128(b)
	}
	// Fused, the result would be 2^-60.
	assert.Equal(t, splat(0), run(ir.OpF64x2RelaxedMadd, splat(1+0x1p-30), splat(1+0x1p-30), splat(-1-0x1p-29)))
}
