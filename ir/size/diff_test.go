package size

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir/size/internal/schema"
)

func TestFunctionsMatchByName(t *testing.T) {
	old := analyzeText(t, `
		(func $_ZN1a4grow17h0123456789abcdefE) (func $shrink nop nop) (func $before (drop (f64.const 1)))
		(func $gone (drop (i32.const 1))) (func $same (drop (i64.const 1)))`)
	new := analyzeText(t, `
		(func $come (drop (i32.const 2))) (func $after (drop (f64.const 1))) (func $same (drop (i64.const 2)))
		(func $shrink) (func $_ZN1a4grow17hfedcba9876543210E nop)`)
	assert.Equal(t, []string{"added come", "removed gone", "shrunk shrink", "grown a::grow"}, changes(t, old, new))
	assert.Equal(t, []Change{
		{Kind: schema.GroupRow, Name: schema.GlobalGroup, Status: Shrunk, Old: 30, New: 28},
		{Kind: schema.GroupRow, Name: "a", Status: Grown, Old: 3, New: 4},
	},
		Compare(old, new).Groups(ByUnit))
}

// Without their hashes, the instances of a Rust generic have one name.
func TestInstancesOfOneNameMatchByCode(t *testing.T) {
	instance := func(hash int, body string) string { return fmt.Sprintf("(func $a::drop::h%016x %s)", hash, body) }
	const floats, loop = "(drop (f64.add (f64.const 1) (f64.const 2)))", "(loop (br_if 0 (i32.eqz (i32.const 1))))"
	old := analyzeText(t, instance(1, "nop")+instance(2, floats)+instance(3, loop))
	new := analyzeText(t,
		instance(4, loop+"nop")+instance(5, "unreachable unreachable")+instance(6, floats)+instance(7, "nop"))
	assert.Equal(t, []string{"added a::drop", "grown a::drop"}, changes(t, old, new))
	assert.Equal(t, 1, Compare(old, new).Functions[1].Delta())
}

// program has 300 functions of one shape, which use a type, a global, data and
// each other. In the second build all those move, so many take more bytes.
func program(second bool, seed uint64) string {
	var b strings.Builder
	random, base := rand.New(rand.NewPCG(seed, 0)), 8000
	if second {
		base += 150
		for i := range 130 {
			fmt.Fprintf(&b, "(type (func (param %s))) (global i32 (i32.const 0))", strings.Repeat("f32 ", i+1))
		}
	}
	fmt.Fprintf(&b,
		`(type $t (func (param i32) (result i32))) (global $g (mut i32) (i32.const 0)) (memory 1) (table 1 funcref)
		(data (i32.const %d) "%s")`, base, strings.Repeat("x", 300))
	body := func(address, callee int) string {
		return fmt.Sprintf(`(call_indirect (type $t) (call $f%d (i32.load (i32.const %d))) (global.get $g))`, callee,
			base+address)
	}
	var calls []string
	for i := range 300 {
		call, extra := fmt.Sprintf("call $f%d", i), ""
		if second && i == 3 {
			fmt.Fprintf(&b, "(func $added (type $t) %s)", body(0, 0))
		}
		if second && i == 200 {
			extra = "(i32.add (call $added (i32.const 5)))"
		}
		fmt.Fprintf(&b, "(func $f%d (type $t) %s %s)", i, body(i, random.IntN(300)), extra)
		calls = append(calls, call)
	}
	random.Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
	return b.String() + `(func $main (export "main") (type $t) local.get 0 ` + strings.Join(calls, " ") + ")"
}

func TestShiftedIndicesAndAddressesAreNoChanges(t *testing.T) {
	for seed := range uint64(5) {
		first, second := assemble(t, program(false, seed)), assemble(t, program(true, seed))
		assert.Equal(t, []string{"added added", "grown f200"}, changes(t, analyze(t, first), analyze(t, second)))
		old, new := analyze(t, strip(t, first)), analyze(t, strip(t, second))
		assert.Equal(t, []string{"added func[3]", "grown func[201]"}, changes(t, old, new))
		assert.Equal(t, []string{"removed func[3]", "shrunk func[200]"}, changes(t, new, old))
		assert.Greater(t, Compare(old, new).Other, 600)
	}
}

func TestAWiderConstantIsAChange(t *testing.T) {
	build := func(constant int) *Report {
		return analyzeText(t, fmt.Sprintf(`(memory 1) (data (i32.const 1024) "x")
			(func (export "main") (drop (i32.const %d)))`, constant))
	}
	assert.Equal(t, []string{"grown main"}, changes(t, build(1), build(1000)))
	assert.Equal(t, []string{"grown main"}, changes(t, build(2000), build(20000)),
		"it looks like an address, but no data moved")
}

func TestMinifiedExportsAreNotTrusted(t *testing.T) {
	const long, short = `(drop (f64.add (f64.const 1) (f64.const 2))))`, `nop)`
	old := analyzeText(t, `(func (export "a")`+long+`(func (export "b")`+short)
	new := analyzeText(t,
		`(func (export "a") unreachable unreachable) (func (export "b")`+long+`(func (export "c")`+short)
	assert.Equal(t, []string{"added a"}, changes(t, old, new))
}

func TestAHelperIsNotTheFunctionThatItCameFrom(t *testing.T) {
	const body = `(drop (f64.add (f64.const 1) (f64.const 2)))`
	instances := func(body string) string {
		return `(func $a::f::h0000000000000001 ` + body + `) (func $a::f::h0000000000000002 nop ` + body + `)`
	}
	old := analyzeText(t, instances(body))
	new := analyzeText(t, instances("call 2")+`(func $`+debuginfo.HelperName(0)+` `+body+`)`)
	assert.Empty(t, changes(t, old, new))
	assert.Equal(t, 2, Compare(old, new).Matched)
}

func TestDataMatchesByName(t *testing.T) {
	old := analyzeText(t, `(memory 1) (data $.rodata "abc") (data $.data "d") (data "e")`)
	new := analyzeText(t,
		`(memory 1) (data $.rodata "a") (data $.rodata.1 "bc") (data $.data "d") (data "") (data "ee")`)
	var got []string
	for _, c := range Compare(old, new).Data {
		got = append(got, fmt.Sprint(c.Label(), " ", c.Delta()))
	}
	assert.Equal(t, []string{"data 3", "data .rodata 2"}, got)
}

// requireTwoChanges takes builds with names, compares them stripped, and uses
// the names to see what was found.
func requireTwoChanges(t *testing.T, first, second []byte, prefix string) {
	named := analyze(t, second)
	old, new := analyze(t, strip(t, first)), analyze(t, strip(t, second))
	changes(t, old, new)
	var got []string
	for _, c := range Compare(old, new).Functions {
		name := c.Name
		if c.After != nil {
			name = named.Functions[c.After.ID].Name
		}
		got = append(got, fmt.Sprint(c.Status, " ", name))
	}
	t.Logf("of %d functions: %v", len(new.Largest()), got)
	require.Greater(t, len(new.Largest()), 50)
	largest := Compare(old, new).Charges()[0]
	require.Equal(t, prefix+"edited", named.Functions[largest.Cause.After.ID].Name)
	require.Contains(t, largest.Pieces[0].Name, "a string that was not there before")
	require.ElementsMatch(t, []string{"added " + prefix + "added", "grown " + prefix + "edited"}, got)
}

func TestStrippedBuildsOfC(t *testing.T) {
	clang, opt := testenv.Tool(t, "clang"), testenv.Tool(t, "wasm-opt")
	var builds [3][2][]byte // as linked; with short indices; reordered by wasm-opt
	for i, define := range []string{"-DFIRST", "-DSECOND"} {
		object, out := filepath.Join(t.TempDir(), "program.o"), filepath.Join(t.TempDir(), "program.wasm")
		run(t, exec.Command(clang, "--target=wasm32-wasi", "-Os", define, "-c", "testdata/builds/program.c", "-o",
			object))
		run(t, exec.Command(clang, "--target=wasm32-wasi", object, "-o", out))
		builds[0][i] = readFile(t, out)
		builds[1][i] = run(t, exec.Command(opt, "-g", "--strip-dwarf", out, "-o", "-"))
		builds[2][i] = run(t, exec.Command(opt, "-g", "--strip-dwarf", "-Oz", out, "-o", "-"))
	}
	for _, pair := range builds {
		requireTwoChanges(t, pair[0], pair[1], "")
	}
}

func TestStrippedBuildsOfGo(t *testing.T) {
	var builds [2][]byte
	for i, source := range []string{"first.go", "second.go"} {
		out := filepath.Join(t.TempDir(), "program.wasm")
		cmd := exec.Command(testenv.Tool(t, "go"), "build", "-o", out, filepath.Join("testdata", "builds", source))
		cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
		run(t, cmd)
		builds[i] = readFile(t, out)
	}
	requireTwoChanges(t, builds[0], builds[1], "main.")
}

// wasm-opt reorders the functions and rewrites most of them. With -g it keeps
// their names, which say whether the stripped ones were paired rightly.
func TestMatchingSurvivesAnOptimiser(t *testing.T) {
	first := testenv.Corpus(t, "dprint-json")
	second := run(t, exec.Command(testenv.Tool(t, "wasm-opt"), "-g", "-O1", "--reorder-functions",
		testenv.CorpusPath(t, "dprint-json"), "-o", "-"))
	before, after := analyze(t, first), analyze(t, second)
	_, partners := match(analyze(t, strip(t, first)), analyze(t, strip(t, second)))
	right := 0
	for id, partner := range partners {
		if partner != None && before.Functions[partner].Name == after.Functions[id].Name {
			right++
		}
	}
	t.Logf("%d of %d", right, len(partners))
	assert.Greater(t, 100*right, 95*len(partners))
}
