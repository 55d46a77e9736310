package rewrite_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/choose"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/repeat"
	"wasm-outline/outline/internal/rewrite"
	"wasm-outline/outline/internal/unit"
	"wasm-outline/outline/internal/unittest"
)

func find(t *testing.T, u *unit.Unit, changes *repeat.Changes) (*repeat.Index, []repeat.Candidate) {
	var funcs []uint32
	for i, f := range u.Funcs {
		if !f.Kept {
			funcs = append(funcs, uint32(i))
		}
	}
	code, candidates, err := repeat.Find(t.Context(), u, funcs, changes, repeat.NewTerms(u, cost.Round{}), nil)
	require.NoError(t, err)
	return code, candidates
}

// round runs one, proves it, and returns the saving that was predicted.
func round(t *testing.T, u *unit.Unit) (saving int, changes *repeat.Changes) {
	code, candidates := find(t, u, nil)
	choice, err := choose.Helpers(t.Context(), u, code, candidates, repeat.NewTerms(u, cost.Round{}))
	require.NoError(t, err)
	changes, err = rewrite.Apply(t.Context(), u, code, choice.Helpers, 1, 1)
	require.NoError(t, err)
	unittest.Check(t, u)
	for _, d := range choice.Helpers {
		saving += d.Saving
	}
	return saving, changes
}

const work = ` i32.const 3 i32.rotl i32.clz i32.const 5 i32.mul i32.ctz ` +
	`i32.const 7 i32.xor i32.popcnt i32.const 9 i32.shl `

// In these bodies, # is the number of the copy, so "global.get #" is in no repeat.
var forms = []struct{ name, body, site, helper string }{{
	name:   "an operand from the stack",
	body:   `global.get #` + work,
	site:   `global.get 1 call 6`,
	helper: `local.get 0` + work,
}, {
	name:   "a local and a constant that differs",
	body:   `global.get #` + work + `local.get $p i32.add i32.const 1# i32.sub`,
	site:   `global.get 1 local.get 0 i32.const 11 call 6`,
	helper: `local.get 0` + work + `local.get 1 i32.add local.get 2 i32.sub`,
}, {
	name: "a spill",
	body: `global.get #` + work + `local.tee $x i32.const 2 i32.rotr i32.const 4 i32.sub ` +
		`i32.const 6 i32.and global.set # local.get $x`,
	site: `global.get 1 call 6 global.get 6 local.set 1 global.set 1 local.get 1`,
	helper: `local.get 0` + work + `local.tee 1 i32.const 2 i32.rotr i32.const 4 i32.sub ` +
		`i32.const 6 i32.and local.get 1 global.set 6`,
}, {
	name:   "an exit to where the code goes on",
	body:   `block global.get #` + work + `br_if 0 memory.size memory.grow drop end global.get #`,
	site:   `block global.get 1 call 6 end global.get 1`,
	helper: `local.get 0` + work + `br_if 0 memory.size 0 memory.grow 0 drop`,
}, {
	name: "an exit by a flag",
	body: `block global.get #` + work +
		`br_if 0 memory.size memory.grow memory.grow memory.grow drop global.get # drop end global.get #`,
	site: `block global.get 1 call 6 br_if 0 global.get 1 drop end global.get 1`,
	helper: `block local.get 0` + work + `br_if 0 memory.size 0 memory.grow 0 memory.grow 0 memory.grow 0 ` +
		`drop i32.const 0 return end i32.const 1`,
}, {
	name: "offsets that differ by one amount",
	body: `global.get # (i32.load offset=1#0 (local.get $p)) i32.add (i32.load16_u offset=1#4 (local.get $p)) i32.sub` +
		work,
	site: `global.get 1 local.get 0 i32.const 10 call 6`,
	helper: `local.get 1 local.get 2 call 7 local.set 2 local.get 0 local.get 2 i32.load 100 ` +
		`i32.add local.get 2 i32.load16_u 104 i32.sub` +
		work,
}}

func TestFormsOfHelpersSaveWhatWasPredicted(t *testing.T) {
	const copies = 6
	for _, form := range forms {
		t.Run(form.name, func(t *testing.T) {
			source := `(memory 1)`
			for i := range copies {
				body := strings.ReplaceAll(form.body, "#", fmt.Sprint(i))
				source += `(global (mut i32) (i32.const 0)) (func (param $p i32) (result i32) (local $x i32) ` + body +
					`)`
			}
			u := unittest.New(t, unittest.Parse(t, source), cost.Goal{Smallest: true})
			saving, _ := round(t, u)
			assert.Equal(t, form.site, unittest.Code(u, 1))
			assert.Equal(t, strings.TrimSpace(form.helper), unittest.Code(u, copies))
			const sectionSize = 1 // the code section's may lose a byte
			assert.InDelta(t, len(u.Input.File)-len(binary.Encode(u.Module)), saving, sectionSize)
		})
	}
}

// The symbols that a round hands on are those that the new code would get afresh.
func TestChangesDescribeTheNewCode(t *testing.T) {
	for seed := range uint64(20) {
		u := unittest.New(t, gen.Module(seed, gen.All), cost.Goal{Smallest: true, MultiValue: seed%2 == 0})
		_, changes := round(t, u)
		fresh, _ := find(t, u, nil)
		carried, err := changes.Before.Code.Rehash(t.Context(), fresh.Code.Funcs, changes.Edits)
		require.NoError(t, err)
		want, err := repeat.Symbols(u).Hash(t.Context(), u.Env, fresh.Code.Funcs)
		require.NoError(t, err)
		require.Equal(t, want.Text, carried.Text, "seed %d", seed)
	}
}
