package choose_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/outline/internal/choose"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/repeat"
	"wasm-outline/outline/internal/unit"
	"wasm-outline/outline/internal/unittest"
)

// Each of these takes an i32 and leaves one.
const (
	long = ` i32.const 3 i32.rotl i32.clz i32.const 5 i32.mul i32.ctz ` +
		`i32.const 7 i32.xor i32.popcnt i32.const 9 i32.shl `
	short = ` i32.const 2 i32.rotr i32.const 4 i32.sub i32.const 6 i32.and i32.const 8 i32.or `
)

// unitOf gives each body a function, and an operand that no other has.
func unitOf(t *testing.T, signature string, bodies ...string) *unit.Unit {
	var source strings.Builder
	for i, body := range bodies {
		fmt.Fprintf(&source, `(global (mut i32) (i32.const 0)) (func %s global.get %d %s)`, signature, i, body)
	}
	return unittest.New(t, unittest.Parse(t, source.String()), cost.Goal{Smallest: true})
}

const unary = `(param i32) (result i32)`

func chosen(t *testing.T, u *unit.Unit) choose.Choice {
	var funcs []uint32
	for i := range uint32(len(u.Funcs)) {
		funcs = append(funcs, i)
	}
	terms := repeat.NewTerms(u, cost.Round{})
	code, candidates, err := repeat.Find(t.Context(), u, funcs, nil, terms, nil)
	require.NoError(t, err)
	choice, err := choose.Helpers(t.Context(), u, code, candidates, terms)
	require.NoError(t, err)
	return choice
}

func savings(c choose.Choice) (bytes []int) {
	for _, d := range c.Helpers {
		bytes = append(bytes, d.Saving)
	}
	return bytes
}

func TestTheBestGoesFirst(t *testing.T) {
	c := chosen(t, unitOf(t, unary, short, long, short, long, long))
	assert.Equal(t, []int{3*(15-2) - (6 + 15), 2*(12-2) - (6 + 12)}, savings(c))
	assert.Equal(t, cost.Helper(1).Plus(cost.Helper(1)), c.Spent)
}

func TestSitesThatAreTakenDoNotCount(t *testing.T) {
	c := chosen(t, unitOf(t, unary, long+short, long+short, long+short, short))
	require.Len(t, c.Helpers, 1)
	assert.Len(t, c.Helpers[0].Sites, 3)
}

func TestANewTypeCanTipTheBalance(t *testing.T) {
	assert.Empty(t, chosen(t, unitOf(t, `(result i32)`, short, short)).Helpers)
	assert.Equal(t, []int{3*(12-2) - (6 + 12) - 5}, savings(chosen(t, unitOf(t, `(result i32)`, short, short, short))))
}

func TestAShortAllowanceGoesToTheBest(t *testing.T) {
	u := unitOf(t, unary, short, long, short, long, long)
	u.Allowance.Funcs = 1
	c := chosen(t, u)
	assert.Equal(t, []int{18}, savings(c))
	assert.True(t, c.Exhausted)
}

func TestAHelperGivesWayToGlobalsThatSaveMoreInItsRAM(t *testing.T) {
	for gain, want := range map[int][]int{5: {18}, 7: nil} {
		u := unitOf(t, unary, long, long, long)
		u.Allowance.RAM, u.GlobalGains = cost.HelperRAM, []int{gain, gain, gain, gain}
		assert.Equal(t, want, savings(chosen(t, u)))
	}
}
