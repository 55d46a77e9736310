package verify_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/lower"
	"wasm-outline/ir/text"
	"wasm-outline/outline/verify"
)

func assemble(source string) []byte {
	m, err := text.Parse([]byte(source))
	if err != nil {
		log.Fatal(err)
	}
	return binary.Encode(m)
}

func source(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name + ".wat")
	require.NoError(t, err)
	return string(data)
}

func compare(t testing.TB, a, b []byte, opts verify.Options) *verify.Report {
	t.Helper()
	report, err := verify.Compare(t.Context(), a, b, opts)
	require.NoError(t, err)
	return report
}

// shuffle permutes the defined functions, and returns the new index of each.
func shuffle(t testing.TB, file []byte, seed uint64) ([]byte, []uint32) {
	m, err := binary.Decode(t.Context(), file)
	require.NoError(t, err)
	first, old := m.NumImported(ir.ExternFunc), slices.Clone(m.Funcs)
	moved := make([]uint32, len(old))
	for i := range moved {
		moved[i] = uint32(i)
	}
	defined := moved[first:]
	swap := func(i, j int) { defined[i], defined[j] = defined[j], defined[i] }
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(defined), swap)
	codes := slices.Collect(m.Initializers())
	for i, to := range moved {
		m.Funcs[to] = old[i]
		codes = append(codes, &old[i].Code)
	}
	for _, code := range codes {
		for i, in := range code.Instrs {
			if in.Op.Info().Imm == ir.ImmFunc {
				code.Instrs[i].Imm = uint64(moved[in.Index()])
			}
		}
	}
	for i, e := range m.Exports {
		if e.Kind == ir.ExternFunc {
			m.Exports[i].Index = moved[e.Index]
		}
	}
	for _, e := range m.Elems {
		for i, f := range e.Funcs {
			e.Funcs[i] = moved[f]
		}
	}
	if m.Start != nil {
		m.Start = &moved[*m.Start]
	}
	return binary.Encode(m), moved
}

func Example() {
	a := assemble(`(func (export "positive") (param i32) (result i32) (i32.gt_s (local.get 0) (i32.const 0)))`)
	b := assemble(`(func (export "positive") (param i32) (result i32) (i32.ge_s (local.get 0) (i32.const 0)))`)
	report, err := verify.Compare(context.Background(), a, b, verify.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Err())
	// Output: result 0 differs: (i32.const 0) in A, (i32.const 1) in B, after (invoke "positive" (i32.const 0))
}

func TestATrueOutliningAgrees(t *testing.T) {
	a, b := assemble(source(t, "original")), assemble(source(t, "outlined"))
	for seed := range uint64(3) {
		renumbered, moved := shuffle(t, b, seed)
		for name, report := range map[string]*verify.Report{
			"in order":    compare(t, a, b, verify.Options{Seed: seed}),
			"reversed":    compare(t, b, a, verify.Options{Seed: seed}),
			"with a map":  compare(t, a, renumbered, verify.Options{Seed: seed, Funcs: moved[:len(moved)-3]}),
			"without one": compare(t, a, renumbered, verify.Options{Seed: seed}),
		} {
			require.NoError(t, report.Err(), name)
			assert.Equal(t, verify.Share{Ran: 4, Total: 4}, report.Exports, name)
			assert.Equal(t, verify.Share{Ran: 2, Total: 3}, report.Helpers, name)
			assert.Equal(t, report.Changed.Total, report.Changed.Ran, name)
			assert.Empty(t, report.Notes, name)
		}
	}
	assert.Equal(t, compare(t, a, b, verify.Options{}), compare(t, a, b, verify.Options{}))
}

func TestDamageIsFound(t *testing.T) {
	a, outlined := assemble(source(t, "original")), source(t, "outlined")
	for _, c := range []struct{ name, old, new, what string }{
		{
			"arguments swapped", "$scale (local.get $a) (local.get $b)", "$scale (local.get $b) (local.get $a)",
			"result 0",
		},
		{"write-back dropped", "(local.set $a (call", "(drop (call", "result 0"},
		{"wrong helper", "(call $scale (local.get $a)", "(call $unused (local.get $a)", "result 0"},
		{"constant in a helper", "(i32.const 3)", "(i32.const 4)", "result 0"},
		{"constant behind two pointers", "(local.get $p) (i32.const 1))", "(local.get $p) (i32.const 2))", "result 0"},
		{
			"import calls reordered", "(call $log (local.get 0)) (call $log (i32.const 7))",
			"(call $log (i32.const 7)) (call $log (local.get 0))", "import call 1",
		},
		{"import call dropped", " (call $log (i32.const 7))", "", "import call 2"},
		{
			"store moved past an import call",
			"(i32.store offset=4 (local.get $p) (call $read))\n    (call $report (local.get $p))",
			"(local.get $p) (call $read) (drop (i32.load offset=4 (local.get $p))) (call $report (local.get $p)) " +
				"(i32.store offset=4)", "what import call 1",
		},
		{
			"stray store", "(drop (memory.grow", "(i32.store8 (i32.const 5000) (i32.const 255)) (drop (memory.grow",
			"memory 0 at 0x1388",
		},
		{"growth", "(memory.grow (i32.const 1))", "(memory.grow (i32.const 0))", "the size of memory 0"},
		{"global", "(i32.const 5)", "(i32.const 6)", "global 0"},
		{"table", "(ref.func $one)", "(ref.func $two)", "table 0 at 1"},
		{"object", "(i32.const 11)", "(i32.const 12)", "field 0 of an object"},
		{
			"object identity", "(i32.const 11) (global.get $root)", "(i32.const 11) (struct.new_default $cell)",
			"field 1 of an object",
		},
		{
			"trap lost", "(i32.div_u (local.get $a) (local.get $b))",
			"(i32.div_u (local.get $a) (select (local.get $b) (i32.const 1) (local.get $b)))", "the outcome",
		},
		{"tag, in a handler", "(throw $oops", "(throw $other", "the exception"},
		{"payload", "(throw $oops (local.get $x))", "(throw $oops (i32.const 0))", "the exception's value 0"},
		{"start function", "(i32.const 100)", "(i32.const 101)", "global 0"},
		{"start function lost", "(start $begin)", "", "global 0 at start-up"},
		{"data", `"data"`, `"date"`, "memory 0 at 0x13"},
		{"data out of bounds", "(data (i32.const 16)", "(data (i32.const -16)", "the outcome of instantiation"},
		{"export lost", `(export "gate")`, "", `export "gate"`},
		{"limits", `"memory") 1 2`, `"memory") 1 3`, `the type of export "memory"`},
	} {
		require.Contains(t, outlined, c.old, c.name)
		b := assemble(strings.Replace(outlined, c.old, c.new, 1))
		renumbered, _ := shuffle(t, b, 1)
		for _, b := range [][]byte{b, renumbered} {
			d := compare(t, a, b, verify.Options{Seed: 5}).Difference
			if !assert.NotNil(t, d, c.name) {
				continue
			}
			assert.True(t, strings.HasPrefix(d.What, c.what), "%s: %v", c.name, d)
		}
	}
}

func TestADifferenceMayTakeSeveralCalls(t *testing.T) {
	// The two are no outlined pair, so their own globals are not compared.
	const latch = `(global (mut %[1]s) (%[1]s.const 0)) (func (export "set") (global.set 0 (%[1]s.const %d)))
		(func (export "get") (result i32) (%[1]s.eq (global.get 0) (%[1]s.const 1)))`
	a := assemble(fmt.Sprintf(latch, "i32", 1))
	same := compare(t, a, assemble(fmt.Sprintf(latch, "i64", 1)), verify.Options{})
	require.NoError(t, same.Err())
	assert.Len(t, same.Notes, 1)
	d := compare(t, a, assemble(fmt.Sprintf(latch, "i64", 2)), verify.Options{}).Difference
	require.NotNil(t, d)
	assert.Contains(t, fmt.Sprint(d.Calls), `(invoke "set") (invoke "get")`)
}

func TestLimitsAreNoDifference(t *testing.T) {
	const work = `(import "" "tick" (func $tick (param i32))) (memory 1)
		(func (export "loop") (param $n i32) (local $i i32)
			(loop %s (i32.store (i32.const 0) (local.get $n)) (call $tick (local.get $n))
				(br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const %d))))))
		(func $down (export "recurse") (param i32) (result i32)
			(i32.store (i32.const 4) (local.get 0))
			(if (result i32) (local.get 0) (then (call %s (i32.sub (local.get 0) (i32.const 1))))
				(else (i32.const 700))))
		(func $step (param i32) (result i32) (call $down (local.get 0)))`
	const dawdle = `(local.set $i (i32.const 200)) ` +
		`(loop (br_if 0 (local.tee $i (i32.sub (local.get $i) (i32.const 1)))))`
	a := assemble(fmt.Sprintf(work, "", 1, "$down"))
	report := compare(t, a, assemble(fmt.Sprintf(work, dawdle, 1, "$step")), verify.Options{})
	require.NoError(t, report.Err())
	assert.Positive(t, report.Unfinished)
	assert.Zero(t, report.OneSided)
	assert.Equal(t, verify.Share{Ran: 2, Total: 2}, report.Exports)

	const endless = `(import "" "tick" (func $tick (param i32))) ` +
		`(func (export "f") (loop (call $tick (i32.const %d)) (br 0)))`
	d := compare(t, assemble(fmt.Sprintf(endless, 1)), assemble(fmt.Sprintf(endless, 2)), verify.Options{}).Difference
	require.NotNil(t, d, "what both did before the limit still counts")
	assert.Equal(t, "import call 0", d.What)
}

func TestAHangOnOneSideIsCounted(t *testing.T) {
	const hang = `(func (export "f") (param i32) (loop (br_if 0 (i32.and (local.get 0) (i32.const %d)))))`
	report := compare(t, assemble(fmt.Sprintf(hang, 0)), assemble(fmt.Sprintf(hang, 1)), verify.Options{})
	require.NoError(t, report.Err())
	assert.Positive(t, report.OneSided)
}

func TestALongCallGetsItsFuel(t *testing.T) {
	const long = `(func (export "f") (result i32) (local i32)
		(loop (br_if 0 (i32.ne (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 3000000))))
			(i32.const %d))`
	late := compare(t, assemble(fmt.Sprintf(long, 1)), assemble(fmt.Sprintf(long, 2)), verify.Options{})
	assert.NotNil(t, late.Difference)
}

func TestInconclusive(t *testing.T) {
	for _, c := range [][3]string{
		{`(func $f (export "f") (call $f))`, "", "ran out of fuel, stack or memory"},
		{`(func (export "f"))`, `(func (export "f") (loop (br 0)))`, "ran out of fuel, stack or memory"},
		{`(func $f (call $f)) (start $f)`, "", "did not finish at start-up"},
		{`(memory 1)`, "", "there is no start function"},
		{`(memory 0) (data (i32.const 0) "x") (func (export "f"))`, "", "cannot be instantiated"},
		{`(import "" "" (global (ref exn))) (func (export "f"))`, "", "no stub can be made"},
	} {
		if c[1] == "" {
			c[1] = c[0]
		}
		err := compare(t, assemble(c[0]), assemble(c[1]), verify.Options{}).Err()
		assert.ErrorIs(t, err, verify.ErrInconclusive, c[0])
		assert.ErrorContains(t, err, c[2], c[0])
	}
}

func TestEveryKindOfImportAndArgumentIsMadeUp(t *testing.T) {
	const imports = `(type $f (func)) (type $list (struct (field i8) (field (ref null $list)) (field (ref $f)))) ` +
		`(type $row (array (ref $list)))
		(import "" "memory" (memory i64 1 1 shared)) (import "" "table" (table 1 (ref i31))) (import "" "tag" (tag))
		(import "" "base" (global $base i64)) (import "" "g" (global (mut v128))) (import "" "r" (global (ref extern)))
		(import "" "callback" (global (ref $f))) (import "" "other" (global (ref func)))
		(import "" "f" (func $f (result (ref $row) f32 f64 eqref)))
		(data (global.get $base) "x") (func (export "e") (type $f))
		(func (export "g") (param (ref $row) anyref (ref func) v128) (result (ref $row) f32 f64 eqref i32)
			(call_ref $f (global.get 3)) (call $f)
				(struct.get_%s $list 0 (array.get $row (local.get 0) (i32.const 2))))`
	a := assemble(fmt.Sprintf(imports, "u"))
	report := compare(t, a, a, verify.Options{})
	require.NoError(t, report.Err())
	assert.Zero(t, report.Unfinished)
	assert.ErrorContains(t, compare(t, a, assemble(fmt.Sprintf(imports, "s")), verify.Options{}).Err(), "result 4")
}

func wrapInComponent(modules ...[]byte) []byte {
	file := []byte("\x00asm\x0d\x00\x01\x00")
	for _, m := range modules {
		file = binary.AppendBytes(append(file, 1), m)
	}
	return file
}

func TestComponents(t *testing.T) {
	a, b, empty := assemble(source(t, "original")), assemble(source(t, "outlined")), assemble("(module)")
	damaged := assemble(strings.Replace(source(t, "outlined"), "(i32.const 5)", "(i32.const 6)", 1))
	renumbered, moved := shuffle(t, b, 3)
	opts := verify.Options{Funcs: slices.Repeat(moved[:len(moved)-3], 2)}
	report := compare(t, wrapInComponent(a, empty, a), wrapInComponent(renumbered, empty, renumbered), opts)
	require.NoError(t, report.Err())
	assert.Equal(t, verify.Share{Ran: 4, Total: 6}, report.Helpers)
	secondDamaged := compare(t, wrapInComponent(a, a), wrapInComponent(b, damaged), verify.Options{})
	assert.ErrorContains(t, secondDamaged.Err(), "module 1: global 0 differs")
	secondMissing := compare(t, wrapInComponent(a, a), wrapInComponent(b), verify.Options{})
	assert.ErrorContains(t, secondMissing.Err(), "the number of core modules")
}

func TestBadInput(t *testing.T) {
	a, b := assemble(source(t, "original")), assemble(source(t, "outlined"))
	_, moved := shuffle(t, b, 1)
	for _, c := range []struct {
		b     []byte
		funcs []uint32
		want  string
	}{
		{b[:len(b)/2], nil, "B: offset"},
		{wrapInComponent(b), nil, "one is a component"},
		{b, []uint32{0}, "another number of functions"},
		{b, slices.Repeat([]uint32{99}, 10), "cannot be function 99"},
		{b, moved[:10], "the function map does not fit"},
	} {
		_, err := verify.Compare(t.Context(), a, c.b, verify.Options{Funcs: c.funcs})
		assert.ErrorContains(t, err, c.want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := verify.Compare(ctx, a, b, verify.Options{Progress: func(float64) { cancel() }})
	assert.ErrorIs(t, err, context.Canceled)
}

// Flat form changes every function and nothing that it does.
func TestGeneratedProgramsAgreeWithTheirFlatForm(t *testing.T) {
	for seed := range uint64(5) {
		m := gen.Module(seed, gen.All)
		a := binary.Encode(m)
		require.NoError(t, lower.Flatten(m))
		b, _ := shuffle(t, binary.Encode(m), seed)
		require.NoError(t, compare(t, a, b, verify.Options{Seed: seed}).Err(), "seed %d", seed)
	}
}

func TestCorpusAgreesWithWasmOpt(t *testing.T) {
	for _, name := range []string{"rabin", "sax", "dprint-json"} {
		report := compare(t, testenv.Corpus(t, name), testenv.Corpus(t, name+".oz"), verify.Options{})
		require.NoError(t, report.Err(), name)
		assert.Equal(t, report.Exports.Total, report.Exports.Ran, name)
	}
}

// Whatever a module does, it does the same as itself.
func FuzzCompare(f *testing.F) {
	f.Add(assemble(source(f, "outlined")))
	f.Fuzz(func(t *testing.T, file []byte) {
		if report, err := verify.Compare(t.Context(), file, file, verify.Options{}); err == nil {
			require.Nil(t, report.Difference)
		}
	})
}
