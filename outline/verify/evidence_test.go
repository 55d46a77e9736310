package verify_test

// Tests that calls get to the changed code, and that nothing passes where they do not.

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/outline/verify"
)

func file(t testing.TB, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return data
}

// variants assembles a module twice, with 1234 and with 1235 for each X.
func variants(source string) (a, b []byte) {
	return assemble(strings.ReplaceAll(source, "X", "(i32.const 1234)")),
		assemble(strings.ReplaceAll(source, "X", "(i32.const 1235)"))
}

// The secondary modules of wasm-split import their stack pointer under another name.
func TestSplitModulesThatDiffer(t *testing.T) {
	d := compare(t, file(t, "split-a.wasm"), file(t, "split-b.wasm"), verify.Options{}).Difference
	require.NotNil(t, d)
	assert.Equal(t, "result 0", d.What)
	assert.Contains(t, d.Calls[0].Setup[0], `the imported global "primary" "%global" holds`)
}

func TestCallsGetToTheChange(t *testing.T) {
	const f = `(func (export "f") (param $p i32) (result i32) `
	for name, source := range map[string]string{
		"a stack from an immutable import": `(import "" "top" (global $top i32)) (memory 1) ` +
			`(global $sp (mut i32) (global.get $top))` +
			f + `(i32.store (i32.sub (global.get $sp) (i32.const 4000)) (i32.const 1)) X)`,
		"a 64-bit stack": `(import "" "a" (global $sp (mut i64))) (import "" "m" (memory i64 1))` +
			f + `(i32.store (i64.sub (global.get $sp) (i64.const 4000)) (i32.const 1)) X)`,
		"an imported index of a table": `(import "" "base" (global $base i32)) (memory 1) (table 4 funcref) ` +
			`(elem (i32.const 2) $g) (func $g)` +
			f + `(call_indirect (global.get $base)) X)`,
		"an imported flag": `(import "" "ready" (global $ready (mut i32))) (memory 1)` +
			f + `(if (i32.ne (global.get $ready) (i32.const 77)) (then unreachable)) X)`,
		"a segment placed through a global": `(import "" "base" (global $base i32)) ` +
			`(global $at i32 (global.get $base)) (memory 1) (table 1 funcref)
			(elem (global.get $at) $g) (func $g)` + f + `X)`,
		"a value that no constant gives": f +
			`(if (i32.ne (local.get $p) (i32.mul (i32.const 1001) (i32.const 77777))) (then unreachable)) X)`,
		"a flag in static data": `(memory 1)` + f +
			`(if (i32.ne (i32.load (i32.const 64)) (i32.const 0xc0ffee)) (then unreachable)) X)`,
		"a virtual call": `(memory 1) (table 9000 funcref) (elem (i32.const 8123) $g) (func $g)` +
			f + `(call_indirect (i32.load (i32.load (local.get $p)))) X)`,
		"floats behind tests": `(memory 1)` + f +
			`(if (i32.ne (i32.load (local.get $p)) (i32.const 7)) (then unreachable))
			(i32.mul X (i32.trunc_sat_f32_s (f32.mul
				(f32.mul (f32.load offset=4 (local.get $p)) (f32.load offset=8 (local.get $p)))
				(f32.mul (f32.load offset=12 (local.get $p)) (f32.load offset=16 (local.get $p)))))))`,
		"a cast": `(type $base (sub (struct))) (type $leaf (sub $base (struct (field i32))))
			(func (export "f") (param (ref $base)) (result i32) (drop (ref.cast (ref $leaf) (local.get 0))) X)`,
	} {
		a, b := variants(source)
		d := compare(t, a, b, verify.Options{}).Difference
		if assert.NotNil(t, d, name) {
			assert.Equal(t, "result 0", d.What, name)
		}
	}
}

func TestTrapsBeforeTheChangeHasAnEffectAreNoEvidence(t *testing.T) {
	const (
		prelude = `(import "" "log" (func $log (param i32))) (memory 1) (global $g (mut i32) (i32.const 0))`
		f       = `(func (export "f") (result i32) (local $x i32) `
		trap    = `(drop (i32.load (i32.const -4)))`
		effects = `(call $log (i32.const 1)) (i32.store (i32.const 0) (i32.const 1)) (global.set $g (i32.const 1))`
	)
	for name, source := range map[string]string{
		"at once":                    f + trap + `X)`,
		"after other effects":        f + effects + trap + `X)`,
		"after the change":           f + effects + `(local.set $x X)` + trap + `(local.get $x))`,
		"while another export works": f + trap + `X) (func (export "g") ` + effects + `)`,
		"while start-up works":       f + trap + `X) (func $s ` + effects + `) (start $s)`,
	} {
		a, b := variants(prelude + source)
		report := compare(t, a, b, verify.Options{})
		assert.ErrorIs(t, report.Err(), verify.ErrInconclusive, name)
		assert.Positive(t, report.Trapped, name)

		works := assemble(`(func (export "f"))`)
		err := compare(t, wrapInComponent(works, a), wrapInComponent(works, b), verify.Options{}).Err()
		assert.ErrorIs(t, err, verify.ErrInconclusive, name)
	}

	a, b := variants(prelude + f + `(drop X)` + effects + `unreachable)`)
	assert.NoError(t, compare(t, a, b, verify.Options{}).Err(), "the effects follow the change")

	unrelated := assemble(`(global i64 (i64.const 0)) (memory 1)` + f + trap + `(i32.const 1))`)
	a, _ = variants(prelude + f + trap + `X)`)
	assert.ErrorIs(t, compare(t, a, unrelated, verify.Options{}).Err(), verify.ErrInconclusive)
}

func TestDataMayBeUnpackedAtStart(t *testing.T) {
	const common = `(import "" "log" (func $log (param i32))) (memory (export "memory") 1)
		(func (export "f") (param i32) (result i32) (call $load (local.get 0)))
		(func $load (param i32) (result i32) (i32.load8_u (local.get 0)))
		(func $old (call $log (call $load (i32.const 17))) (i32.store8 (i32.const 5000) (i32.const 1)))`
	const unpack = `(data $packed "%s") (start $unpack)
		(func $unpack (memory.init $packed (i32.const 16) (i32.const 0) (i32.const 4)) (data.drop $packed) %s)`
	for start, call := range map[string]string{"": "", "(start $old)": "(call $old)"} {
		a := assemble(common + `(data (i32.const 16) "data\00\00") (data (i32.const 900) "\00")` + start)
		for seed := range uint64(3) {
			b, moved := shuffle(t, assemble(common+fmt.Sprintf(unpack, "data", call)), seed)
			for _, funcs := range [][]uint32{nil, moved[:4]} {
				report := compare(t, a, b, verify.Options{Funcs: funcs})
				require.NoError(t, report.Err(), start)
				assert.Equal(t, verify.Share{Ran: 1, Total: 1}, report.Helpers, start)
			}
			wrong, _ := shuffle(t, assemble(common+fmt.Sprintf(unpack, "date", call)), seed)
			assert.ErrorContains(t, compare(t, a, wrong, verify.Options{}).Err(), "at start-up differs")
		}
	}
}

func TestMemoryPastTheLimitIsRefused(t *testing.T) {
	for _, m := range [][]byte{
		file(t, "big-memory.wasm"), assemble(`(memory i64 0x1000000000000)`), assemble(`(memory 9000) (memory 9000)`),
		assemble(`(import "" "" (memory 16385))`), assemble(`(table 0xffffffff funcref)`),
	} {
		_, err := verify.Compare(t.Context(), m, m, verify.Options{})
		assert.ErrorContains(t, err,
			"A cannot be run: its memories and tables begin larger than the limit of 1073741824 bytes")
	}
}

// A call pays for the globals and tables that it changes, and not for the others.
func TestIdleStateTakesNoneOfTheBudget(t *testing.T) {
	calls := func(n int) int {
		var idle strings.Builder
		for i := range n {
			fmt.Fprintf(&idle, `(global (export "g%d") (mut i32) (i32.const 0)) (table 1 funcref)`, i)
		}
		m := assemble(`(import "" "f" (func $f))` + idle.String() +
			`(func (export "f") (call $f) (if (i32.const 0) (then nop)))`)
		return compare(t, m, m, verify.Options{}).Compared
	}
	assert.Equal(t, calls(1), calls(10_000))
}

func TestConcurrentLanesCallEveryFunctionAndFindAnyDifference(t *testing.T) {
	const funcs = 120
	module := func(spell func(f int) string) []byte {
		var source strings.Builder
		for f := range funcs {
			fmt.Fprintf(&source, "(func (param i32) (result i32) local.get 0 %s)", spell(f))
		}
		return assemble(source.String())
	}
	added := module(func(f int) string { return fmt.Sprint("i32.const ", f, " i32.add") })
	opts := verify.Options{}
	for f := range uint32(funcs) {
		opts.Funcs = append(opts.Funcs, f)
	}
	for _, wrong := range []int{-1, 70, 71} {
		report := compare(t, added, module(func(f int) string {
			if f == wrong {
				f++
			}
			return fmt.Sprint("i32.const ", -f, " i32.sub")
		}), opts)
		if wrong < 0 {
			require.NoError(t, report.Err())
			assert.Equal(t, verify.Share{Ran: funcs, Total: funcs}, report.Changed)
		} else {
			require.NotNil(t, report.Difference)
			assert.EqualValues(t, wrong, report.Difference.Calls[0].Funcs[0])
		}
	}
}
