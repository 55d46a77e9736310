package size

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func needs(changes []Change) (list []string) {
	for _, c := range changes {
		line := fmt.Sprint(c.Status, " ", c.Name)
		if c.NeededBy != nil {
			line += " for " + c.NeededBy.Name
		}
		list = append(list, line)
	}
	return list
}

func TestAdditionsAreChargedToWhatNeedsThem(t *testing.T) {
	const common = `(import "env" "puts" (func $puts (param i32))) (memory 1) (table (export "t") 3 funcref)`
	old := analyzeText(t, common+`(data (i32.const 1028) "the old text\00text that stays\00")
		(func $price (export "price") call $round) (func $round (call $puts (i32.const 1028)))
		(func $count (export "count") (call $puts (i32.const 1041)))`)
	new := analyzeText(t, common+`(elem (i32.const 1) $format $unexplained)
		(data (i32.const 1028) "not a number\00for the export\00text that stays\00")
		(func $price (export "price") (call_indirect (i32.const 1)))
		(func $format call $digits nop nop nop nop nop) (func $digits (call $puts (i32.const 1028)) nop nop)
		(func $unexplained)
		(func $count (export "count") (call $puts (i32.const 1056)))
		(func $fresh (export "fresh") (call $puts (i32.const 1041)) nop nop nop nop)`)
	changes(t, old, new)
	d := Compare(old, new)
	assert.ElementsMatch(t, []string{
		"grown price", "added format for price", "added digits for price", "removed round for price", "added fresh",
		"added unexplained",
	}, needs(d.Functions))
	assert.ElementsMatch(t, []string{
		`added "not a number" for price`, `added "for the export" for fresh`, `removed "the old text" for price`,
	}, needs(d.Pieces))

	var charged []string
	for _, c := range d.Charges() {
		charged = append(charged, fmt.Sprint(c.Cause.Name, " ", c.Delta()))
	}
	assert.Equal(t, []string{"fresh 27", "price 15"}, charged)
}

func TestDataThatOnlyMovedOrWasCutElsewhereIsNoChange(t *testing.T) {
	build := func(base, cut int) *Report {
		return analyzeText(t, fmt.Sprintf(`(import "env" "puts" (func $puts (param i32 i32))) (memory 1)
			(data (i32.const %d) "%s\02\00\00\00" "one stringand another")
			(func (export "f") (call $puts (i32.const %[1]d) (i32.const 0))
			(call $puts (i32.const %[3]d) (i32.const %d)) (call $puts (i32.const %d) (i32.const 4)))`,
			base, strings.Trim(quoted([]byte{byte(base + 8), byte(base >> 8), 0, 0}), `"`), base+8, cut, base+8+cut))
	}
	assert.Empty(t, needs(Compare(build(2052, 10), build(3080, 13)).Pieces))
}

func TestATableThatGrewIsChargedToItsUser(t *testing.T) {
	build := func(entries int) *Report {
		return analyzeText(t, `(memory 1) (data (i32.const 2052) "`+strings.Repeat(`\81\02`,
			entries)+`") (func (export "lookup") (result i32) (i32.const 2052))`)
	}
	assert.Equal(t, []string{"grown numbers for lookup"},
		needs(Compare(build(10), build(20)).Pieces))
}

func TestBinaryensSuffixes(t *testing.T) {
	read := func(name string) *Report { return analyze(t, readFile(t, "testdata/names/"+name+".wasm")) }
	d := Compare(read("suffix-old"), read("suffix-new"))
	assert.Equal(t, []string{"added extra", "grown shop::Item::~Item()"}, needs(d.Functions))
	assert.Equal(t, 5, d.Functions[1].Delta())

	r := read("suffix-mangled")
	assert.Equal(t, "twin", function(t, r, "twin_4").Name)
	assert.Equal(t, 12, r.Groups(ByUnit)[slices.IndexFunc(r.Groups(ByUnit), func(g Group) bool {
		return g.Name == "heap"
	})].Functions)

	// A later pass has moved the functions, so the suffix is no longer the index.
	const body = "(loop (br_if 0 (i32.eqz (i32.const 1)))) (drop (f64.add (f64.const 1) " +
		"(f64.const 2))) (drop (f32.neg (f32.const 1))) (drop (i64.clz (i64.const 3)))"
	for _, plain := range []string{"(func $cleanup)", ""} {
		old := analyzeText(t, plain+"(func $cleanup_40 "+body+")")
		new := analyzeText(t, plain+"(func $cleanup_43 "+body+" nop)")
		assert.Equal(t, []string{"grown cleanup_43"}, changes(t, old, new))
	}
	assert.Equal(t, []string{"added sha_512", "removed sha_256"},
		changes(t, analyzeText(t, "(func $sha_256 nop)"), analyzeText(t, "(func $sha_512 "+body+")")))
}

func TestPackagesOfKotlinAndSwift(t *testing.T) {
	for file, want := range map[string][]string{
		"kotlin": {
			"com.acme.shop", "kotlinx.coroutines", "com.other", "kotlin.collections", "kotlin.text",
			"org.jetbrains.skia",
		},
		"swift": {"Swift", "Shop", "Foundation"},
	} {
		var got []string
		for _, g := range analyze(t, readFile(t, "testdata/names/"+file+"-names.wasm")).Groups(ByUnit)[1:] {
			got = append(got, g.Name)
		}
		assert.Equal(t, want, got)
	}
}
