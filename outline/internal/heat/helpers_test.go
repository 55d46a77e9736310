package heat_test

import (
	"context"
	endian "encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/callgraph"
	"wasm-outline/internal/instrument"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/interp"
	"wasm-outline/ir/text"
	"wasm-outline/ir/validate"
	"wasm-outline/outline/internal/heat"
	"wasm-outline/outline/profile"
)

// A program is a module in both forms.
type program struct {
	file []byte
	*ir.Module
}

func decode(t testing.TB, file []byte) program {
	t.Helper()
	m, err := binary.Decode(t.Context(), file)
	require.NoError(t, err)
	require.NoError(t, validate.Module(t.Context(), m))
	return program{file, m}
}

func parse(t testing.TB, wat string) program {
	t.Helper()
	m, err := text.Parse([]byte(wat))
	require.NoError(t, err)
	return decode(t, binary.Encode(m))
}

func read(t testing.TB, data []byte) *profile.Profile {
	t.Helper()
	p, err := profile.Read(data)
	require.NoError(t, err)
	return p
}

func (p program) estimate(t testing.TB, profiles ...*profile.Profile) (*heat.Map, error) {
	return heat.Estimate(t.Context(), p.Module, callgraph.New(p.Module), profiles)
}

// marks returns what values, by function and instruction, has for each i32.const.
func marks[T any](p program, values func(f uint32) []T) map[uint32]T {
	found := map[uint32]T{}
	for f := range p.Funcs {
		for i, v := range values(uint32(f)) {
			if in := p.Funcs[f].Instrs[i]; in.Op == ir.OpI32Const {
				found[in.Index()] = v
			}
		}
	}
	return found
}

// heat returns the heat of each i32.const, by its value.
func (p program) heat(t testing.TB, profiles ...*profile.Profile) map[uint32]heat.Heat {
	t.Helper()
	h, err := p.estimate(t, profiles...)
	require.NoError(t, err)
	return marks(p, h.Func)
}

// instantiate gives every import a function that returns its argument.
func instantiate(t testing.TB, m *ir.Module) *interp.Instance {
	t.Helper()
	store, i32 := interp.NewStore(interp.Limits{}), []ir.ValType{ir.I32}
	echo := store.NewFunc(i32, i32, func(_ context.Context, args []interp.Value) ([]interp.Value, error) {
		return []interp.Value{args[0]}, nil
	})
	instance, err := store.Instantiate(t.Context(), m, func(ir.Import) interp.Extern { return echo })
	require.NoError(t, err)
	return instance
}

// record instruments p, lets work use it, and returns the profile.
func (p program) record(t testing.TB, work func(*interp.Instance)) (file []byte) {
	t.Helper()
	result, err := instrument.Module(t.Context(), p.file)
	require.NoError(t, err)
	instance := instantiate(t, decode(t, result.Module).Module)
	work(instance)
	for i := int32(0); i == 0 || uint32(i) < endian.LittleEndian.Uint32(file); i++ {
		word, err := instance.Invoke(t.Context(), instrument.Export, interp.I32(i))
		require.NoError(t, err)
		file = endian.LittleEndian.AppendUint32(file, uint32(word[0].Bits))
	}
	require.Len(t, file, result.ProfileBytes)
	return file
}

// run returns the profile of one call.
func (p program) run(t testing.TB, export string, argument int32) []byte {
	t.Helper()
	return p.record(t, func(instance *interp.Instance) {
		_, err := instance.Invoke(t.Context(), export, interp.I32(argument))
		require.NoError(t, err)
	})
}
