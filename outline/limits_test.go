package outline_test

// Limits of hosts, bounds that the user sets, and the searches that keep them.

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
	"wasm-outline/outline/internal/host"
)

// families returns the text of 40 sets of three equal functions. Later sets are longer, and so save more.
func families() string {
	random := rand.New(rand.NewPCG(1, 2))
	var source strings.Builder
	for family := range 40 {
		body := "local.get 0 "
		for range 10 + family {
			body += fmt.Sprintf("i32.load offset=%d local.get %d i32.xor ", random.IntN(1<<14), random.IntN(3))
		}
		source.WriteString(strings.Repeat("(func (param i32 i32 i32) (result i32) "+body+")", 3))
	}
	return "(memory 1)" + source.String()
}

func TestAnOutputIsWithinItsHostsLimits(t *testing.T) {
	t.Parallel()
	const familyFuncs, familyParams = 120, 360
	for name, c := range map[string]struct {
		fields string
		used   func(host.Limits) int
		limit  int
	}{
		"CosmWasm": {
			`(func (export "interface_version_8") (export "allocate")` +
				`(param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32))` +
				strings.Repeat("(func (param "+strings.Repeat("i32 ", 100)+"))", (10_000-familyParams-40)/100),
			func(l host.Limits) int { return l.TotalParams }, 10_000,
		},
		"NEAR": {
			`(import "env" "input" (func (param i64)))` + strings.Repeat("(func)", 10_000-familyFuncs-11),
			func(l host.Limits) int { return l.Funcs }, 10_000,
		},
	} {
		t.Run(name, func(t *testing.T) {
			module := assemble(t, c.fields+families())
			r := run(t, module, outline.Options{Level: outline.Smallest, Debug: outline.DebugOptions{StripDebug: true}})
			assert.Equal(t, name, r.Host)
			assert.Equal(t, outline.Contract, r.HostTarget)
			assert.LessOrEqual(t, c.used(host.Measure(decode(t, r.Module))), c.limit)
			// There is room for ten helpers, and they go to the ten longest families.
			require.Len(t, r.Helpers, 10)
			for _, saving := range r.Savings[len(r.Savings)-30:] {
				assert.Positive(t, saving)
			}
		})
	}
}

func TestALimitThatTheInputBrokeDoesNotBind(t *testing.T) {
	module := assemble(t, `(import "env" "input" (func (param i64)))`+strings.Repeat("(func)", 10_000)+families())
	assert.GreaterOrEqual(t, len(run(t, module, outline.Options{Level: outline.Smallest}).Helpers), 40)
}

func TestAllThatIsAddedCountsAsRAM(t *testing.T) {
	t.Parallel()
	module := sample(t)
	before := decode(t, module)
	for _, opts := range []outline.Options{{}, {Level: outline.Smallest}, {Target: outline.Embedded}} {
		for _, bound := range []int{0, 100, 1000} {
			opts.MaxRAM = &bound
			r := run(t, module, opts)
			after := decode(t, r.Module)
			globals, types := len(after.Globals)-len(before.Globals), len(after.Types)-len(before.Types)
			assert.Equal(t, globals, r.Globals)
			segments := max(len(after.Datas)-len(before.Datas), 0)
			assert.Equal(t, 96*len(r.Helpers)+32*globals+24*types+56*segments, r.RAM)
			assert.LessOrEqual(t, r.RAM, bound)
			assert.GreaterOrEqual(t, r.RAM, bound*3/4, "the allowance is spent")
		}
	}
}

func TestAnInterpreterGetsNoSpareLocals(t *testing.T) {
	locals := func(opts outline.Options) int {
		return host.Measure(decode(t, run(t, sample(t), opts).Module)).TotalLocals
	}
	none := outline.Options{Target: outline.Embedded, MaxHelpers: new(0)}
	fewest := locals(none)
	assert.LessOrEqual(t, fewest, host.Measure(decode(t, sample(t))).TotalLocals)
	none.Objective = outline.Gzip
	assert.LessOrEqual(t, locals(none), fewest)
}

func TestSmallestIsNeverLargerThanTheDefault(t *testing.T) {
	t.Parallel()
	modules := [][]byte{sample(t)}
	for seed := range uint64(25) {
		modules = append(modules, binary.Encode(gen.Module(seed, gen.All)))
	}
	for i, module := range modules {
		for _, opts := range []outline.Options{{}, {Target: outline.Embedded}, {MaxHelpers: new(3)},
			{HelperCost: new(50)}} {
			byDefault := run(t, module, opts).After.File
			opts.Level = outline.Smallest
			assert.LessOrEqual(t, run(t, module, opts).After.File, byDefault, "module %d, %+v", i, opts)
		}
	}
}

func TestFitReachesWhatAnyLevelDoes(t *testing.T) {
	t.Parallel()
	module := sample(t)
	for _, target := range []outline.Target{outline.Compiler, outline.Embedded, outline.Contract} {
		wanted := run(t, module, outline.Options{Target: target, Level: outline.Smallest}).After.File
		assert.LessOrEqual(t, run(t, module, outline.Options{Target: target, Fit: wanted}).After.File, wanted)
	}
	embedded := run(t, module, outline.Options{Target: outline.Embedded, Level: outline.Smallest}).After.File
	r := run(t, module, outline.Options{Target: outline.Embedded, Fit: embedded - 500})
	assert.Contains(t, strings.Join(r.Notes, "\n"), "more RAM")
}

func TestFitNamesTheOptionsThatWouldReachIt(t *testing.T) {
	m := decode(t, assemble(t, families()))
	m.Datas = []ir.Data{{Offset: ir.Code{Instrs: []ir.Instr{{Op: ir.OpI32Const}, {Op: ir.OpEnd}}},
		Bytes: []byte(strings.Repeat("some text, ", 500))}}
	module := binary.Encode(m)
	wanted := run(t, module, outline.Options{Level: outline.Smallest}).After.File - 3000
	_, err := outline.Run(t.Context(), module, outline.Options{Fit: wanted})
	var fit *outline.FitError
	require.ErrorAs(t, err, &fit)
	require.NotNil(t, fit.Remedy)
	assert.Equal(t, outline.Remedy{PackData: true, Size: fit.Remedy.Size}, *fit.Remedy)
	assert.Equal(t, fit.Remedy.Size, run(t, module, outline.Options{Fit: wanted, PackData: true}).After.File)
}

func TestKeepTakesEveryDefinedFunctionAndNoImport(t *testing.T) {
	module := assemble(t, `(import "env" "log" (func $log))`+families())
	assert.Equal(t, module, run(t, module, outline.Options{Level: outline.Smallest, Keep: []string{"*"}}).Module)
	for pattern, want := range map[string]outline.NoMatchError{"log": {OnlyImports: true}, "0": {OnlyImports: true},
		"other": {}} {
		_, err := outline.Run(t.Context(), module, outline.Options{Keep: []string{pattern}})
		want.Pattern = pattern
		assert.Equal(t, &want, err)
	}
	_, err := outline.Run(t.Context(), assemble(t, families()), outline.Options{Keep: []string{"main"}})
	assert.Equal(t, &outline.NoMatchError{Pattern: "main", Stripped: true}, err)
}
