package lower_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/interp"
	"wasm-outline/ir/lower"
	"wasm-outline/ir/text"
	"wasm-outline/ir/validate"
)

func ExampleFlatten() {
	m, _ := text.Parse([]byte(`(func (param i32) (result i32) (i32.add (local.get 0) (i32.const 1)))`))
	fmt.Println(lower.CheckFlat(m) != nil, lower.Flatten(m), lower.CheckFlat(m))
	fmt.Println(listing(m))
	// Output:
	// true <nil> <nil>
	// local.get 0, local.set 1, local.get 1, i32.const 1, i32.add, local.set 1, local.get 1, end
}

func listing(m *ir.Module) string {
	var words []string
	for _, in := range m.Funcs[0].Instrs {
		words = append(words, text.Instr(&m.Funcs[0].Code, in))
	}
	return strings.Join(words, ", ")
}

func parse(t *testing.T, source string) *ir.Module {
	t.Helper()
	m, err := text.Parse([]byte(source))
	require.NoError(t, err)
	return m
}

func checkNoParams(m *ir.Module) error {
	for _, f := range m.Funcs {
		for _, in := range f.Instrs {
			if !in.Op.Has(ir.EffectOpens) {
				continue
			}
			if params, _ := m.BlockSignature(f.BlockType(in)); len(params) > 0 {
				return fmt.Errorf("%s takes %v", in.Op, params)
			}
		}
	}
	return nil
}

var passes = []struct {
	name       string
	run, check func(*ir.Module) error
}{
	{"BlockParams", lower.BlockParams, checkNoParams},
	{"Flatten", lower.Flatten, func(m *ir.Module) error { return errors.Join(lower.CheckFlat(m), checkNoParams(m)) }},
}

// eachPass lowers fresh copies of a module, checks their form, and hands them on.
func eachPass(t *testing.T, name string, data []byte, then func(m *ir.Module, place string)) {
	t.Helper()
	for _, pass := range passes {
		place := name + ", " + pass.name
		m, err := binary.Decode(t.Context(), data)
		require.NoError(t, err, place)
		require.NoError(t, pass.run(m), place)
		once := binary.Encode(m)
		m, err = binary.Decode(t.Context(), once)
		require.NoError(t, err, place)
		require.NoError(t, validate.Module(t.Context(), m), place)
		require.NoError(t, pass.check(m), place)
		require.NoError(t, pass.run(m), place)
		require.True(t, slices.Equal(once, binary.Encode(m)), "%s changes its own output", place)
		then(m, place)
	}
}

func features(m *ir.Module) (used ir.Features) {
	for _, f := range m.Funcs {
		for _, in := range f.Instrs {
			used |= in.Op.Info().Features
		}
		for _, l := range f.Locals {
			if l.Type.IsRef() && l.Type != ir.FuncRef && l.Type != ir.ExternRef && l.Type != ir.ExnRef {
				used |= ir.FeatureTypedReferences
			}
		}
	}
	for _, t := range m.Types {
		if len(t.Results) > 1 {
			used |= ir.FeatureMultiValue
		}
	}
	return used
}

func TestGrowthIsBounded(t *testing.T) {
	values := strings.Repeat(" i32", ir.MaxParams)
	calls := strings.Repeat(" call 0", ir.MaxFunctionBytes/ir.MaxParams)
	m, err := text.Parse([]byte("(func (param" + values + ") (result" + values + ")" +
		strings.Repeat(" local.get 0", ir.MaxParams) + calls + ")"))
	require.NoError(t, err)
	assert.ErrorContains(t, lower.Flatten(m), "would grow more than the limit of 16 times")
}

func TestGeneratedProgramsBehaveAlike(t *testing.T) {
	for seed := range uint64(600) {
		allowed := [...]gen.Features{gen.All, gen.All, gen.All, gen.Wazero, 0}[seed%5]
		m := gen.Module(seed, allowed)
		if slices.ContainsFunc(m.Funcs, func(f ir.Func) bool { return len(m.LocalTypes(&f, nil)) == ir.MaxLocals }) {
			continue
		}
		want, err := gen.Trace(t.Context(), m)
		require.NoError(t, err)
		eachPass(t, fmt.Sprint("seed ", seed), binary.Encode(m), func(m *ir.Module, place string) {
			got, err := gen.Trace(t.Context(), m)
			require.NoError(t, err, place)
			require.Equal(t, want, got, place)
			require.Zero(t, gen.Features(features(m))&^allowed, place)
		})
	}
}

// Each file exports f, and its first line lists what f gives for 0, 1, 2 and so on.
func TestCases(t *testing.T) {
	files, err := filepath.Glob("testdata/*.wat")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		first, _, _ := strings.Cut(string(source), "\n")
		run := func(m *ir.Module, place string) {
			inst, err := interp.NewStore(interp.Limits{Fuel: 100_000}).Instantiate(t.Context(), m, nil)
			require.NoError(t, err, place)
			for i, want := range strings.Fields(first)[1:] {
				got, err := inst.Invoke(t.Context(), "f", interp.I32(int32(i)))
				require.NoError(t, err, place)
				assert.Equal(t, want, fmt.Sprint(int32(got[0].Bits)), "%s: f(%d)", place, i)
			}
		}
		m := parse(t, string(source))
		run(m, file)
		eachPass(t, file, binary.Encode(m), run)
	}
}

func TestPlainBranchesToALoopNeedNoMultiValue(t *testing.T) {
	m := parse(t, `(func (param i32) i32.const 1 i64.const 2 loop (param i32 i64) local.get 0 br_if 0 br 0 end)`)
	require.NoError(t, lower.BlockParams(m))
	assert.Equal(t, "i32.const 1, i64.const 2, local.set 1, local.set 2, loop, local.get 2, local.get 1, "+
		"local.get 0, local.set 3, local.set 1, local.set 2, local.get 3, br_if 0, local.get 2, local.get 1, "+
		"local.set 1, local.set 2, br 0, end, end", listing(m))
}

func TestCheckFlatSaysWhatIsNot(t *testing.T) {
	for body, cause := range map[string]string{
		"local.get 0 i32.eqz i32.eqz drop":             "i32.eqz follows a result that is in no local",
		"i32.const 1 local.tee 0 drop":                 "local.tee both sets",
		"i32.const 1 i32.const 2 local.set 0 drop":     "local.set has a value under its operands",
		"block (result i32) i32.const 1 end drop":      "end passes a value on",
		"i32.const 1 block (param i32) drop end":       "block takes inputs",
		"unreachable block (param i32) drop end":       "block takes inputs",
		"block (result i32) i32.const 1 br 0 end drop": "br carries a value",
	} {
		assert.ErrorContains(t, lower.CheckFlat(parse(t, "(func (local i32) "+body+")")), cause, body)
	}
}

func TestTooManyLocalsIsAnError(t *testing.T) {
	for seed := range uint64(150) {
		m := gen.Module(seed, gen.All)
		f := &m.Funcs[m.Elems[0].Funcs[len(m.Elems[0].Funcs)-1]]
		f.Locals = append(f.Locals,
			ir.Locals{Count: uint32(ir.MaxLocals - len(m.LocalTypes(f, nil)) - int(seed%8)), Type: ir.I32})
		if err := lower.Flatten(m); err != nil || seed%8 == 0 {
			require.ErrorContains(t, err, "too many locals", "seed %d", seed)
		}
		require.NoError(t, validate.Module(t.Context(), m))
	}
}

func TestInvalidModuleIsAnError(t *testing.T) {
	m := parse(t, `(func br 0)`)
	m.Funcs[0].Instrs[0].Imm = 7
	for _, pass := range passes {
		assert.ErrorContains(t, pass.run(m), "unknown label 7")
	}
}

func TestDeepNestingSharesItsLocals(t *testing.T) {
	const depth = 60_000
	m := parse(t, "(func (result i32) i32.const 1 "+strings.Repeat("block (param i32) (result i32) ",
		depth)+strings.Repeat("end ", depth)+")")
	eachPass(t, "nest", binary.Encode(m), func(m *ir.Module, place string) {
		assert.LessOrEqual(t, len(m.LocalTypes(&m.Funcs[0], nil)), 2, place)
	})
}

func TestCorpus(t *testing.T) {
	for _, name := range []string{"sax", "yoga", "quickjs"} {
		eachPass(t, name, testenv.Corpus(t, name), func(m *ir.Module, place string) {
			assert.NoError(t, validate.Module(t.Context(), m), place)
		})
	}
}
