package instrument_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"

	"wasm-outline/internal/instrument"
	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
	"wasm-outline/ir/validate"
	"wasm-outline/outline/profile"
)

func assemble(t testing.TB, wat string) []byte {
	t.Helper()
	m, err := text.Parse([]byte(wat))
	require.NoError(t, err)
	return binary.Encode(m)
}

func instrumented(t *testing.T, module []byte) (*instrument.Result, *ir.Module) {
	t.Helper()
	result, err := instrument.Module(t.Context(), module)
	require.NoError(t, err)
	m, err := binary.Decode(t.Context(), result.Module)
	require.NoError(t, err)
	require.NoError(t, validate.Module(t.Context(), m))
	return result, m
}

// readOut follows the protocol under wazero, after calling an export.
func readOut(t *testing.T, module []byte, export string) (file []byte) {
	t.Helper()
	engine := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer engine.Close(t.Context())
	config := wazero.NewModuleConfig().WithStartFunctions(export)
	instance, err := engine.InstantiateWithConfig(t.Context(), module, config)
	require.NoError(t, err)
	read := instance.ExportedFunction(instrument.Export)
	word := func(i uint32) uint32 {
		results, err := read.Call(t.Context(), uint64(i))
		require.NoError(t, err)
		return uint32(results[0])
	}
	for i := range word(0) {
		w := word(i)
		file = append(file, byte(w), byte(w>>8), byte(w>>16), byte(w>>24))
	}
	assert.Zero(t, word(word(0)))
	assert.Zero(t, word(1<<32-1))
	return file
}

func ExampleModule() {
	m, _ := text.Parse([]byte(`(module (func (export "abs") (param i32) (result i32)
		(if (result i32) (i32.lt_s (local.get 0) (i32.const 0))
			(then (i32.sub (i32.const 0) (local.get 0)))
			(else (local.get 0)))))`))
	result, _ := instrument.Module(context.Background(), binary.Encode(m))
	fmt.Println(result.Counters, "counters")
	// Output: 2 counters
}

func TestBehaviourIsTheSame(t *testing.T) {
	for seed := range uint64(150) {
		m := gen.Module(seed, gen.All)
		want, err := gen.Trace(t.Context(), m)
		require.NoError(t, err)
		_, counting := instrumented(t, binary.Encode(m))
		require.Equal(t, m.Imports, counting.Imports)
		counting.Exports = counting.Exports[:len(m.Exports)]
		got, err := gen.Trace(t.Context(), counting)
		require.NoError(t, err)
		require.Equal(t, want, got, "seed %d", seed)
	}
}

func TestNoFeatureIsAdded(t *testing.T) {
	result, _ := instrumented(t, binary.Encode(gen.Module(1, 0)))
	path := filepath.Join(t.TempDir(), "m.wasm")
	require.NoError(t, os.WriteFile(path, result.Module, 0o644))
	onlyVersion1 := []string{
		path, "--disable-saturating-float-to-int", "--disable-sign-extension", "--disable-simd",
		"--disable-multi-value", "--disable-bulk-memory", "--disable-reference-types",
	}
	out, err := exec.Command(testenv.Tool(t, "wasm-validate"), onlyVersion1...).CombinedOutput()
	assert.NoError(t, err, "%s", out)
}

func TestEveryWordIsReadOut(t *testing.T) {
	// 4 + 1 items for each function, and 2 more: on both sides of one and two full levels.
	for _, funcs := range []int{1, 12, 13, 818, 819} {
		wat := `(module (func (export "f"))`
		for range funcs - 1 {
			wat += `(func)`
		}
		result, _ := instrumented(t, assemble(t, wat+`)`))
		file := readOut(t, result.Module, "f")
		assert.Len(t, file, result.ProfileBytes)
		_, err := profile.Read(file)
		assert.NoError(t, err)
	}
}

func TestCountsPass32Bits(t *testing.T) {
	_, m := instrumented(t, assemble(t, `(module (func (export "f")))`))
	m.Globals[0].Init.Instrs[0].Imm = 1<<32 - 1
	file := readOut(t, binary.Encode(m), "f")
	assert.Equal(t, []byte{0, 0, 0, 0, 1, 0, 0, 0}, file[len(file)-8:])
}

func TestCustomSectionsStayTrue(t *testing.T) {
	_, m := instrumented(t, assemble(t, `(module
		(@custom ".debug_line" "old") (@custom "sourceMappingURL" "\05a.map") (@custom "mine" "kept")
		(func $f (param i32) (loop local.get 0 local.get 0 br_if 0 (@metadata.code.branch_hint "\01") if nop end)))`))
	var names []string
	for _, c := range m.Customs {
		names = append(names, c.Name)
	}
	assert.ElementsMatch(t, []string{"mine", "name", binary.BranchHintSection}, names)
	hints, err := binary.DecodeBranchHints(m)
	require.NoError(t, err)
	for _, in := range m.Funcs[0].Instrs {
		assert.Equal(t, in.Op == ir.OpIf, hints[0][in.Pos-m.Funcs[0].Body], in.Op)
	}
}

func TestRefusals(t *testing.T) {
	dropsNothing := ir.Code{Instrs: []ir.Instr{{Op: ir.OpDrop}, {Op: ir.OpEnd}}}
	illTyped := &ir.Module{Types: []ir.Type{{}}, Funcs: []ir.Func{{Code: dropsNothing}}}
	once, _ := instrumented(t, assemble(t, `(module)`))
	for module, want := range map[string]string{
		string(once.Module):                                    "already exports",
		"\x00asm\x0d\x00\x01\x00":                              "a component",
		string(binary.Encode(illTyped)):                        "type mismatch",
		string(assemble(t, `(module (@custom "linking" ""))`)): "link it",
	} {
		_, err := instrument.Module(t.Context(), []byte(module))
		assert.ErrorContains(t, err, want)
	}
}
