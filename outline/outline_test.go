package outline_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
	"wasm-outline/outline"
)

const samplePath = "../docs/sample/sample.wasm"

func Example() {
	module, err := os.ReadFile(samplePath)
	if err != nil {
		panic(err)
	}
	result, err := outline.Run(context.Background(), module, outline.Options{Level: outline.Smallest})
	if err != nil {
		panic(err)
	}
	fmt.Println(len(result.Module) < len(module), len(result.Helpers) > 0)
	// Output: true true
}

func sample(t *testing.T) []byte {
	module, err := os.ReadFile(samplePath)
	require.NoError(t, err)
	return module
}

func run(t *testing.T, module []byte, opts outline.Options) *outline.Result {
	t.Helper()
	result, err := outline.Run(t.Context(), module, opts)
	require.NoError(t, err)
	return result
}

func assemble(t *testing.T, source string) []byte {
	t.Helper()
	m, err := text.Parse([]byte(source))
	require.NoError(t, err)
	return binary.Encode(m)
}

func decode(t *testing.T, module []byte) *ir.Module {
	t.Helper()
	m, err := binary.Decode(t.Context(), module)
	require.NoError(t, err)
	return m
}

func TestWhereNothingIsGainedTheOutputIsTheInput(t *testing.T) {
	for _, source := range []string{`(module)`, `(import "a" "b" (func))`,
		`(func (export "f") (result i32) i32.const 1)`} {
		module := assemble(t, source)
		for _, opts := range []outline.Options{{}, {Level: outline.Smallest, Renumber: true},
			{Objective: outline.Brotli}} {
			assert.Equal(t, module, run(t, module, opts).Module)
		}
	}
}

func TestOptionsThatDoNotExistAreRefused(t *testing.T) {
	for _, opts := range []outline.Options{{Level: 2}, {Target: outline.JS + 1}, {Objective: 3}, {MultiValue: 3}} {
		_, err := outline.Run(t.Context(), sample(t), opts)
		assert.ErrorContains(t, err, "does not exist")
		assert.NotErrorIs(t, err, outline.ErrInternal)
	}
}

func TestTheAccountAddsUp(t *testing.T) {
	r := run(t, sample(t), outline.Options{Level: outline.Smallest, Renumber: true})
	assert.Equal(t, outline.Sizes{File: len(r.Module), Code: decode(t, r.Module).CodeSize(),
		Gzip: gzipSize(r.Module)}, r.After)

	m, sites, saved := decode(t, r.Module), 0, 0
	for _, h := range r.Helpers {
		for _, s := range h.Sites {
			sites++
			assert.True(t, slices.ContainsFunc(m.Funcs[s.Func].Instrs,
				func(in ir.Instr) bool { return in.Op == ir.OpCall && in.Index() == h.Index }))
		}
	}
	assert.Equal(t, sites, r.Sites)
	for _, s := range r.Savings {
		saved += s
	}
	assert.InEpsilon(t, r.Before.Code-r.After.Code, saved, 0.1, "all but the new types")
	assert.Len(t, m.Funcs, len(r.Funcs)+len(r.Helpers))
}

func TestReencodingIsShownApart(t *testing.T) {
	padded := binary.Magic + "\x01\x00\x00\x00\x01\x04\x01\x60\x00\x00" +
		"\x03\x02\x01\x00\x0a\x0a\x01\x08\x00\x10\x80\x80\x80\x80\x00\x0b"
	r := run(t, []byte(padded), outline.Options{})
	assert.Equal(t, 4, r.Reencoded)
	assert.Len(t, r.Module, len(padded)-4)
}

func TestLimits(t *testing.T) {
	t.Parallel()
	module := sample(t)
	free := run(t, module, outline.Options{Level: outline.Smallest})
	require.Greater(t, free.Depth, 2)
	for _, n := range []int{0, 1, 5, 20} {
		r := run(t, module, outline.Options{Level: outline.Smallest, MaxHelpers: &n})
		assert.LessOrEqual(t, len(r.Helpers), n)
		assert.GreaterOrEqual(t, len(r.Helpers), n*3/4, "the allowance is used")
		assert.LessOrEqual(t, run(t, module, outline.Options{Level: outline.Smallest, MaxRAM: new(100 * n)}).RAM, 100*n)
	}
	for depth := range 3 {
		assert.Equal(t, depth, run(t, module, outline.Options{Level: outline.Smallest, MaxDepth: &depth}).Depth)
	}
	costly := run(t, module, outline.Options{Level: outline.Smallest, HelperCost: new(40)})
	assert.Less(t, 2*len(costly.Helpers), len(free.Helpers))
}

func TestKeep(t *testing.T) {
	var source strings.Builder
	for _, head := range []string{`$alpha`, `$beta (export "second")`, `$_ZN2ns5gammaEi`, `$d`, `$e`, `$f`} {
		fmt.Fprintf(&source, "(func %s (param i32) (result i32) local.get 0 %s)", head,
			strings.Repeat("i32.const 100000 i32.rotl i32.clz ", 9))
	}
	module := assemble(t, source.String())
	before := decode(t, module)
	for pattern, want := range map[string][]int{"alpha": {0}, "sec*": {1}, "ns::gamma": {2}, "3": {3}, "?": {3, 4, 5},
		"symbol": {5}} {
		opts := outline.Options{Level: outline.Smallest, Keep: []string{pattern}, Symbols: binary.NameMap{5: "symbol"}}
		after := decode(t, run(t, module, opts).Module)
		var kept []int
		for i := range before.Funcs {
			if before.Funcs[i].Equal(&after.Funcs[i].Code) {
				kept = append(kept, i)
			}
		}
		assert.Equal(t, want, kept, pattern)
	}
	for _, pattern := range []string{"alph", "6", "[a-z]"} {
		_, err := outline.Run(t.Context(), module, outline.Options{Keep: []string{"alpha", pattern}})
		assert.ErrorContains(t, err, fmt.Sprintf("%q matches no function", pattern))
	}
}

func TestFitTakesNoMoreThanItMust(t *testing.T) {
	t.Parallel()
	module := sample(t)
	smallest := run(t, module, outline.Options{Level: outline.Smallest})
	assert.Equal(t, module, run(t, module, outline.Options{Fit: len(module)}).Module)
	gap, sites := len(module)-smallest.After.File, -1 // the first bytes need no site
	for _, quarters := range []int{1, 2, 3, 4} {
		wanted := len(module) - gap*quarters/4
		r := run(t, module, outline.Options{Fit: wanted})
		assert.LessOrEqual(t, r.After.File, wanted)
		assert.Greater(t, r.After.File, wanted-gap/8)
		assert.Greater(t, r.Sites, sites)
		sites = r.Sites
	}
	_, err := outline.Run(t.Context(), module, outline.Options{Fit: 100})
	assert.Equal(t, &outline.FitError{Wanted: 100, Smallest: smallest.After.File}, err)
}

func TestObjectivesBeatTheInputAndTheSmallestFile(t *testing.T) {
	module := testenv.Corpus(t, "sax.oz")
	smallest := run(t, module, outline.Options{Level: outline.Smallest}).Module
	for objective, measure := range map[outline.Objective]func([]byte) int{outline.Gzip: gzipSize,
		outline.Brotli: brotliSize} {
		got := measure(run(t, module, outline.Options{Objective: objective}).Module)
		assert.Less(t, got, measure(module))
		assert.Less(t, got, measure(smallest))
	}
}

func TestFunctionMap(t *testing.T) {
	want := run(t, sample(t), outline.Options{Renumber: true}).FunctionMap()
	data, err := json.Marshal(want)
	require.NoError(t, err)
	got, err := outline.ReadFunctionMap(append([]byte("\ufeff"), data...))
	require.NoError(t, err)
	assert.Equal(t, want, got)

	// Every later release must read this.
	got, err = outline.ReadFunctionMap([]byte(`{"schema":1,"modules":[{"functions":[1],
		"helpers":[{"index":0,"name":"ol$0","bytes":9,"sites":[{"function":1,"offset":40}]}]}]}`))
	require.NoError(t, err)
	helper := outline.Helper{Name: "ol$0", Bytes: 9, Sites: []outline.Site{{Func: 1, Offset: 40}}}
	assert.Equal(t, []outline.ModuleMap{{Functions: []uint32{1}, Helpers: []outline.Helper{helper}}}, got.Modules)

	for data, want := range map[string]string{`{"schema":2,"modules":[]}`: "has version 2", `{}`: "not a function map",
		`{"a":}`: "offset 0x6"} {
		_, err := outline.ReadFunctionMap([]byte(data))
		assert.ErrorContains(t, err, want)
	}
}

func TestExplain(t *testing.T) {
	module := sample(t)
	e, err := outline.Explain(t.Context(), module, outline.Options{}, outline.ExplainOptions{Top: 3, Func: "7"})
	require.NoError(t, err)
	assert.True(t, bytes.Equal(run(t, module, outline.Options{}).Module, e.Module))
	require.Len(t, e.Taken, 3)
	assert.GreaterOrEqual(t, e.Taken[0].Saving, e.Taken[2].Saving)
	assert.Len(t, e.Refused, 3)
	left := 0
	for _, r := range e.Remaining {
		left += r.Bytes
	}
	assert.InEpsilon(t, e.After.Code, left, 0.08, "all but declarations, and what tidying takes")
	require.Len(t, e.Functions, 1)
	assert.Equal(t, outline.Symbol{Separator: true, Number: 1, Text: "(function)"}, e.Functions[0].Symbols[0])
}

func TestExplainNamesTheFilter(t *testing.T) {
	const work = "local.get 0 i32.clz i32.ctz i32.popcnt i32.eqz i32.clz i32.clz i32.ctz "
	for want, code := range map[string]string{
		"is left by a br_table": "block block block " + work + "br_table 0 1 2 OTHER end end end",
		"a handler reads":       "try " + work + "local.set 0 call 0 catch_all local.get 0 i32.clz drop OTHER end",
		"repeats too seldom":    "local.get 0 i32.clz i32.ctz i32.eqz i32.clz drop",
	} {
		f := "(func (param i32) " + code + ")"
		module := assemble(t, "(func)"+strings.ReplaceAll(f, "OTHER", "nop")+strings.ReplaceAll(f, "OTHER", ""))
		e, err := outline.Explain(t.Context(), module, outline.Options{Level: outline.Smallest},
			outline.ExplainOptions{})
		require.NoError(t, err)
		isWanted := func(r outline.Remainder) bool { return strings.Contains(r.Reason.Text, want) }
		assert.True(t, slices.ContainsFunc(e.Remaining, isWanted), "%q in %v", want, e.Remaining)
	}
}
