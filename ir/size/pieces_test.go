package size

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir/binary"
)

// pieces returns "label <- users" for each piece, and checks that they add up.
func pieces(t *testing.T, source string) (list []string) {
	t.Helper()
	module := assemble(t, source)
	r := analyzeShares(t, module)
	requireEveryByteOnce(t, r, len(module))
	for _, p := range slices.Concat(r.Pieces, r.ImportedStrings) {
		line := p.Label()
		for _, id := range p.Users {
			line += " <- " + r.Functions[id].Name
		}
		list = append(list, line)
	}
	return list
}

func quoted(data []byte) string {
	var b strings.Builder
	for _, c := range data {
		fmt.Fprintf(&b, `\%02x`, c)
	}
	return `"` + b.String() + `"`
}

const shopData = `
	(import "env" "puts" (func $puts (param i32)))
	(memory 1) (table 3 funcref) (elem (i32.const 1) $open $close)
	(data (i32.const 1024) "out of stock: %s\00no such item\00unused text\00\00\00")
	(data (i32.const 1068) "\01\00\00\00\02\00\00\00" "\11\04\00\00" "\01\02\03\05\08\0d\15\22")
	(func $open) (func $close)
	(func (export "a") (call $puts (i32.const 1024)) (call_indirect (i32.load (i32.const 1068))))
	(func $lookup (export "lookup") (param i32) (call 5) (call $puts (i32.load8_u offset=1080 (local.get 0))))
	(func (call $puts (i32.const 1041)) (call $puts (i32.const 1038)) (call $puts (i32.const 1076))
		(drop (i32.and (memory.size) (i32.const 1054))))`

func TestDataIsCutWhereItIsPointedTo(t *testing.T) {
	assert.Equal(t, []string{
		`"out of stock: %s" <- a`, `"no such item" <- func[5]`, `"unused text"`,
		"table of 2 functions <- a", "pointers <- func[5]", "numbers <- lookup",
	}, pieces(t, shopData))
}

func TestKindsOfData(t *testing.T) {
	random, noise := rand.New(rand.NewPCG(1, 2)), make([]byte, 2000)
	for i := range noise {
		noise[i] = byte(random.Uint32())
	}
	for data, want := range map[string][]string{
		quoted(noise):                           {"already compressed, or random"},
		`"\1f\8b\08\00" ` + quoted(noise[:40]):  {"already compressed: gzip"},
		`"\01\02" ` + quoted(make([]byte, 300)): {"numbers", "zeros"},
		`"w\00i\00d\00e\00 \00t\00e\00x\00t"`:   {`"wide text"`},
		`"M\00\00\00a\00\00\00r\00\00\00s"`:     {`"Mars"`},
		`"größer\00"`:                           {`"größer"`},
		`"\07costs: \c0\06 cents\00"`:           {`"costs: {} cents"`},
		`"\01\02\03a message in a table\00\04"`: {"numbers", `"a message in a table"`, "numbers"},
		`"AAAAAAAABBBBBBBBCCCCCCCC"`:            {"numbers"},
		`""`:                                    {"zeros"},
	} {
		got := pieces(t, `(memory 1) (data (i32.const 2052) `+data+`) (func $f (result i32) (i32.const 2052))`)
		got[0] = strings.TrimSuffix(got[0], " <- f")
		assert.Equal(t, want, got)
	}
}

func TestWaysToPlaceAString(t *testing.T) {
	const puts = `(import "env" "puts" (func $puts (param i32 i32)))`
	want := []string{`"first text" <- f`, `"second text" <- g`}
	for name, source := range map[string]string{
		"packed, as by Rust": puts + `(memory 17) (data (i32.const 1048576) "first textsecond text")
			(func $f (call $puts (i32.const 1048576) (i32.const 10)))
			(func $g (call $puts (i32.const 1048586) (i32.const 11)))`,
		"split by an optimiser": `(memory 1) (data (i32.const 1024) "first text") (data (i32.const 1060) "second text")
			(func $f (result i32) (i32.const 1024)) (func $g (result i32) (i32.const 1060))`,
		"at a base": `(import "env" "__memory_base" (global $base i32)) (memory 1)
			(data (global.get $base) "first text\00second text\00")
			(func $f (result i32) (i32.add (global.get $base) (i32.const 0)))
			(func $g (result i32) (i32.add (i32.const 11) (global.get $base)))
			(func $h (result i32) (i32.const 11))`,
		"for threads": `(memory 1 1 shared) (data $d "first text\00second text\00") (start $init)
			(func $init (memory.init $d (i32.const 1024) (i32.const 0) (i32.const 23)))
			(func $f (result i32) (i32.const 1024)) (func $g (result i32) (i32.const 1035))`,
		"in 64 bits": `(memory i64 1) (data (i64.const 1024) "first text\00second text\00")
			(func $f (result i64) (i64.const 1024)) (func $g (result i64) (i64.const 1035))`,
		"through a global": `(memory 1) (data (i32.const 1024) "first text\00second text\00")
			(global $s i32 (i32.const 1035))
			(func $f (result i32) (i32.const 1024)) (func $g (result i32) (global.get $s))`,
		"for an array": `(type $s (array i8)) (data $d "first textsecond text")
			(func $f (drop (array.new_data $s $d (i32.const 0) (i32.const 10))))
			(func $g (drop (array.new_data $s $d (i32.const 10) (i32.const 11))))`,
		"imported": `(type $box (struct (field externref)))
			(import "" "first text" (global $a (ref extern))) (import "" "second text" (global $b (ref extern)))
			(import "env" "window" (global externref))
			(global $boxed (ref $box) (struct.new $box (global.get $b))) (func $f (drop (global.get $a)))
			(func $g (drop (global.get $boxed)))`,
	} {
		assert.Equal(t, want, pieces(t, source), name)
	}
}

func TestSegmentsInAnyArrangementAddUp(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	parts := []string{
		"text and more text", `\00`, `\00\00\00\00`, `\01\00\00\00`, `\10\00\00\00`, `\02\00\00\00`, `w\00i\00d\00e\00`,
		`\c0`, strings.Repeat(`\00`, 260),
	}
	for range 300 {
		source := `(memory 1) (table 3 funcref) (elem (i32.const 1) 0 0) (func (export "f") (local i32)`
		for range 8 {
			source += fmt.Sprintf("(local.set 0 (i32.const %d))", random.IntN(400))
		}
		source += ")"
		for range random.IntN(6) {
			source += fmt.Sprintf(`(data (i32.const %d) "`, random.IntN(300))
			for range random.IntN(6) {
				source += parts[random.IntN(len(parts))]
			}
			source += `")`
		}
		pieces(t, source)
	}
}

func TestHints(t *testing.T) {
	r := analyzeText(t, shopData)
	assert.Equal(t, `"no such item"`, r.Hint(function(t, r, "func[5]")))
	assert.Equal(t, `"out of stock: %s"`, r.Hint(function(t, r, "a")), "its name is minified")
	assert.Empty(t, r.Hint(function(t, r, "lookup")))
	assert.Equal(t, "func[5]", function(t, r, `"such item"`).Name)
	_, err := r.Find(`"unused"`)
	assert.ErrorContains(t, err, "no function is seen to use it")
}

const vtables = `
	(type $method (func (param i32)))
	(memory 1) (table (export "table") 6 funcref) (elem (i32.const 1) $drop $show $compare $lost $orphan)
	(data (i32.const 2052) "\0c\08\00\00" "\00\00\00\00" "\01\00\00\00\08\00\00\00\04\00\00\00\02\00\00\00")
	(func $drop (type $method)) (func $show (type $method) call $digits) (func $digits) (func $compare (type $method))
	(func $lost (type $method)) (func $orphan (type $method))
	(func $write (param i32) (call_indirect (type $method) (local.get 0) (i32.load (local.get 0))))
	(func $sort (param i32) (call $merge (i32.const 0) (local.get 0)))
	(func $merge (param i32 i32) (call_indirect (type $method) (local.get 0) (local.get 1)))
	(func $dead (call $sort (i32.const 5)))
	(func $other (export "other") (call $write (i32.mul (memory.size) (i32.const 4)))
	(i32.store (i32.const 0) (i32.const 3)))
	(func $print (export "print") (call $write (i32.const 2052)))
	(func $order (export "order") (call $sort (i32.const 3)))`

func pathTo(t *testing.T, r *Report, name string) (steps []string) {
	for _, f := range r.Why(function(t, r, name)) {
		step := f.Name
		if f.Inferred {
			step += " (inferred from " + f.Via + ")"
		}
		steps = append(steps, step)
	}
	return steps
}

func TestConstantsLeadToSlots(t *testing.T) {
	r := analyzeText(t, vtables)
	assert.Equal(t, []string{"print", "show (inferred from data)", "digits"}, pathTo(t, r, "digits"))
	assert.Equal(t, []string{"order", "compare (inferred from table 0)"}, pathTo(t, r, "compare"))
	assert.Equal(t, []string{"lost"}, pathTo(t, r, "lost"), "4 is an alignment and a factor")
	assert.Equal(t, "exported table 0", function(t, r, "orphan").Via, "only dead code has its slot")

	retained := r.Data[0].Bytes
	for _, name := range []string{"print", "drop", "show", "digits"} {
		retained += function(t, r, name).Bytes
	}
	assert.Equal(t, retained, function(t, r, "print").Retained)
}

func TestAFormatterThatAHelperJoinsIsItsCallers(t *testing.T) {
	r := analyzeText(t, `(memory 1) (table (export "t") 2 funcref) (elem (i32.const 1) $format) (func $format)
		(func $helper (param i32) (i64.store (i32.const 0) (i64.shl (i64.extend_i32_u (local.get 0)) (i64.const 32))))
		(func $other (export "other") (result i32) (i32.const 1))
		(func $price (export "price") (call $helper (i32.const 1)))`)
	assert.Equal(t, []string{"price", "format (inferred from table 0)"}, pathTo(t, r, "format"))

	r = analyzeText(t, `(memory 1) (table (export "t") 2 funcref) (elem (i32.const 1) $format) (func $format)
		(func $price (export "price") (i64.store (i32.const 0) (i64.shl (i64.const 1) (i64.const 32))))`)
	assert.Equal(t, []string{"price", "format (inferred from table 0)"}, pathTo(t, r, "format"))
}

func TestASlotInATableThatNothingCallsKeepsNothing(t *testing.T) {
	r := analyzeText(t,
		`(memory 1) (table 2 funcref) (elem (i32.const 1) $f) (func $f) (func (export "g") (result i32) (i32.const 1))`)
	assert.False(t, function(t, r, "f").Reachable())
}

func TestRustIsBlamedForWhatItFormats(t *testing.T) {
	linked := readFile(t, "testdata/builds/price.wasm")
	check := func(t *testing.T, module []byte) {
		r := analyze(t, module)
		const formatter = "<f64 as core::fmt::Display>::fmt"
		assert.Equal(t, []string{"price", formatter + " (inferred from table 0)"}, pathTo(t, r, formatter))
		assert.Greater(t, function(t, r, "price").Retained, len(module)/3)
		assert.Less(t, function(t, r, "count").Retained, len(module)/8)
		assert.Equal(t, "price", function(t, r, `"that will be {}"`).Name)
	}
	t.Run("as linked", func(t *testing.T) { check(t, linked) })
	t.Run("without padding", func(t *testing.T) {
		m, err := binary.Decode(t.Context(), linked)
		require.NoError(t, err)
		check(t, binary.Encode(m))
	})
	t.Run("optimised", func(t *testing.T) {
		check(t, run(t,
			exec.Command(testenv.Tool(t, "wasm-opt"), "-Oz", "-g", "testdata/builds/price.wasm", "-o", "-")))
	})
}

func TestCPlusPlusIsBlamedForItsVtables(t *testing.T) {
	linked := compileShapes(t, "-g0")
	for _, module := range [][]byte{
		readFile(t, linked), run(t, exec.Command(testenv.Tool(t, "wasm-opt"), "-Oz", "-g", linked, "-o", "-")),
	} {
		r := analyze(t, module)
		for class, user := range map[string]string{"Square": "square", "Circle": "circle"} {
			f := function(t, r, class+"::name")
			assert.Equal(t, []any{"data", true, function(t, r, user).ID}, []any{f.Via, f.Inferred, f.Dominator})
		}
	}
}

// The analysis follows indices and offsets that nothing has validated.
func TestDamagedModulesAddUpOrAreRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, source := range []string{shopData, vtables, string(readFile(t, "testdata/baseline.wat"))} {
		module := assemble(t, source)
		for range 500 {
			damaged := slices.Clone(module)
			damaged[random.IntN(len(damaged))] = byte(random.Uint32())
			if r, err := Analyze(t.Context(), damaged, Options{}); err == nil {
				requireEveryByteOnce(t, r, len(damaged))
			}
		}
	}
}
