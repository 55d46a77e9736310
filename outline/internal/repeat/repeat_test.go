package repeat_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/repeat"
	"wasm-outline/outline/internal/unit"
	"wasm-outline/outline/internal/unittest"
)

// work takes an i32 and leaves one. It is 18 bytes long, and holds no shorter repeat.
const work = ` i32.const 3 i32.rotl i32.clz i32.const 5 i32.mul i32.ctz ` +
	`i32.const 7 i32.xor i32.popcnt i32.const 9 i32.shl i32.const 11 i32.or `

// copies returns a unit with so many functions of one body.
func copies(t *testing.T, n int, body string, goal cost.Goal) *unit.Unit {
	source := `(import "env" "f" (func $f)) (memory 1) (tag $e) (global $g (mut i32) (i32.const 0))` +
		strings.Repeat(`(func (param $p i32) (result i32) (local $x i32) `+body+`)`, n)
	return unittest.New(t, unittest.Parse(t, source), goal)
}

func defined(u *unit.Unit) (funcs []uint32) {
	for i, f := range u.Funcs {
		if !f.Kept {
			funcs = append(funcs, uint32(i))
		}
	}
	return funcs
}

// reasons has, by length, what the search said of the repeats that begin at one place.
type reasons struct {
	sync.Mutex
	place    int32
	byLength map[int32][]repeat.Reason
}

func (r *reasons) Begin(*repeat.Index) {}

func (r *reasons) Refused(sites []int32, length int32, _ int, reason repeat.Reason) {
	r.Lock()
	defer r.Unlock()
	for _, s := range sites {
		if s == r.place {
			r.byLength[length] = append(r.byLength[length], reason)
		}
	}
}

// reasonsFor returns what is said of the first function's code between two marks: « and ».
// A repeat that pays is LeftOver, since a listener's search takes none.
func reasonsFor(t *testing.T, n int, marked string, goal cost.Goal) []repeat.Reason {
	plain := strings.NewReplacer("«", "", "»", "").Replace(marked)
	withNops := copies(t, 1, strings.NewReplacer("«", " nop ", "»", " nop ").Replace(marked), goal)
	var at []int32
	for i, in := range withNops.Module.Funcs[1].Instrs {
		if in.Op == ir.OpNop {
			at = append(at, int32(i-len(at)))
		}
	}
	require.Len(t, at, 2)

	u, heard := copies(t, n, plain, goal), &reasons{place: at[0], byLength: map[int32][]repeat.Reason{}}
	_, _, err := repeat.Find(t.Context(), u, defined(u), nil, repeat.NewTerms(u, cost.Round{}), heard)
	require.NoError(t, err)
	return heard.byLength[at[1]-at[0]]
}

type filterCase struct {
	copies int
	body   string
	want   repeat.Reason
}

func testFilter(t *testing.T, name string, cases ...filterCase) {
	for _, c := range cases {
		assert.Contains(t, reasonsFor(t, c.copies, c.body, cost.Goal{Smallest: true}), c.want, c.body)
		assert.True(t, c.want == repeat.LeftOver || c.want.Filter() == name, "%q is not the %s filter's", c.want, name)
	}
}

func TestBranchFilter(t *testing.T) {
	testFilter(t, "branch",
		filterCase{4, `block local.get $p «` + work + `br_if 0 call $f» end local.get $p`, repeat.LeftOver},
		filterCase{4, `block block local.get $p «` + work + `br_table 0 1» end call $f end local.get $p`,
			repeat.BranchesOut},
		filterCase{4, `block block local.get $p «` + work +
			`br_if 0 global.get $g» br_if 1 end call $f end local.get $p`, repeat.SecondExit},
	)
}

func TestLocalSetFilter(t *testing.T) {
	var locals, sum strings.Builder
	for i := range cost.MaxParams {
		locals.WriteString("(local i32)")
		fmt.Fprintf(&sum, " local.get %d i32.add i32.clz", 2+i)
	}
	tooMany := strings.TrimSuffix(sum.String(), " i32.add i32.clz")
	testFilter(t, "local-set",
		filterCase{4, `try local.get $p «` + work + `local.set $x call $f» catch_all end local.get $p`,
			repeat.LeftOver},
		filterCase{4, `try local.get $p «` + work + `local.set $x call $f» catch_all end local.get $x`,
			repeat.HandlerReads},
		filterCase{4, `local.get $p «` + work + `global.get $g» i32.add`, repeat.TooManyResults},
		filterCase{4, locals.String() + `local.get $p «` + work + tooMany + `» i32.add`, repeat.TooManyLocals},
	)
}

func TestDedupeFilter(t *testing.T) {
	// Seven turns occur four times in ten, but never twice side by side.
	const turn = ` i32.const 1000 i32.rotl `
	testFilter(t, "dedupe",
		filterCase{1, `local.get $p «` + strings.Repeat(turn, 7) + `»` + strings.Repeat(turn, 3), repeat.Overlaps},
		filterCase{1, `local.get $p «` + strings.Repeat(turn, 7) + `»` + strings.Repeat(turn, 7), repeat.LeftOver},
	)
	assert.Equal(t, []int32{1, 4, 9}, repeat.DropOverlaps([]int32{9, 4, 3, 1, 6}, 3))
}

func TestCostFilter(t *testing.T) {
	// Two sites of n bytes take two calls of 2, and a helper of 4 + 2 + n. So 11 bytes pay, and 10 do not.
	const tenBytes = ` i32.const 3 i32.rotl i32.clz i32.const 5 i32.mul i32.const 7 i32.xor `
	testFilter(t, "cost",
		filterCase{2, `local.get $p «` + tenBytes + `» i32.ctz`, repeat.TooShort},
		filterCase{2, `local.get $p «` + tenBytes + ` i32.ctz»`, repeat.LeftOver},
		filterCase{2, `local.get $p «local.tee $x` + tenBytes + ` i32.ctz» local.get $x i32.add`, repeat.CostlyOutputs},
	)
	hot := `loop loop loop local.get $p «` + work +
		`» br_if 0 global.get $g br_if 1 end global.get $g br_if 0 end end local.get $p`
	assert.Contains(t, reasonsFor(t, 4, hot, cost.Goal{}), repeat.TooHot)
	assert.Contains(t, reasonsFor(t, 4, hot, cost.Goal{Smallest: true}), repeat.LeftOver)
}

// The bounds that end a search early must let through a repeat that gains one byte.
func TestFindTakesWhatBarelyPays(t *testing.T) {
	const elevenBytes = `i32.const 3 i32.rotl i32.clz i32.const 5 i32.mul i32.const 7 i32.xor i32.ctz`
	m := unittest.Parse(t, `(memory 1) (func (param i32) (result i32) (i32.load (local.get 0)) `+elevenBytes+`)
		(func (result i32) memory.size `+elevenBytes+`)`)
	u := unittest.New(t, m, cost.Goal{Smallest: true})
	for charge, want := range []int{1, 0} {
		_, candidates, err := repeat.Find(t.Context(), u, defined(u), nil,
			repeat.NewTerms(u, cost.Round{HelperCharge: charge}), nil)
		require.NoError(t, err)
		assert.Len(t, candidates, want)
	}
}
