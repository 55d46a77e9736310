package equivalence_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/outline/internal/equivalence"
)

// module has an import, then the function under test, then helpers from index 2 on.
func module(body, rest string) []byte {
	return assemble(`(type (func (param i32) (result i32))) (type (func)) (type $bytes (array i8))
		(import "env" "f" (func $f (type 0))) (memory 1) (tag $e (type 1)) (tag $other (type 1))
		(func (type 0) (local $x i32) (local $y i32) ` + body + `)` + rest)
}

// A subtlety is a true rewrite, and wrong ones that are each one replacement away.
type subtlety struct {
	name, old, new, helpers  string
	wrapped, flagged, adders []uint32
	wrong                    [][2]string
}

const scratch = `(global $s (mut i32) (i32.const 0))`

// adder adds two numbers, and stops at the highest.
const adder = `(func $add (param i32 i32) (result i32)
	(select (local.tee 0 (i32.add (local.get 0) (local.get 1))) (i32.const -1) (i32.ge_u (local.get 0) (local.get 1))))`

var subtleties = []subtlety{{
	name:    "a later turn of a loop reads the write",
	old:     `loop (local.set $x (call $f (local.get $x))) (br_if 0 (call $f (i32.const 1))) end i32.const 0`,
	new:     `loop (local.set $x (call $h (local.get $x))) (br_if 0 (call $f (i32.const 1))) end i32.const 0`,
	helpers: `(func $h (type 0) (local i32) (call $f (local.get 0)))`,
	wrong: [][2]string{
		{"local.set $x", "drop"}, {"local.set $x", "local.set $y"}, {"(local.get 0)", "(local.get 1)"},
	},
}, {
	name: "values of two turns of a loop",
	old: `loop (local.set $y (local.get $x)) (local.set $x (call $f (local.get 0))) ` +
		`(br_if 0 (local.get $x)) end local.get $y`,
	new: `loop (local.set $x (local.get $y)) (local.set $y (call $f (local.get 0))) ` +
		`(br_if 0 (local.get $y)) end local.get $x`,
	wrong: [][2]string{{"end local.get $x", "end local.get $y"}, {"end local.get $x", "end i32.const 0"}},
}, {
	name: "a write on one path only",
	old:  `(local.set $x (i32.const 5)) (if (local.get 0) (then (local.set $x (i32.const 7)))) local.get $x`,
	new:  `(call $h (local.get 0) (i32.const 5))`,
	helpers: `(func $h (param i32 i32) (result i32) (local i32) ` +
		`(if (local.get 0) (then (local.set 1 (i32.const 7)))) local.get 1)`,
	wrong: [][2]string{{"(local.set 1 (i32.const 7)))) local.get 1", "(local.set 2 (i32.const 7)))) local.get 2"}},
}, {
	name: "a handler reads a write",
	old:  `try (local.set $x (i32.const 7)) (drop (call $f (local.get 0))) catch $e end local.get $x`,
	new:  `try (local.set $x (i32.const 7)) (drop (call $h (local.get 0))) catch $e end local.get $x`,
	helpers: `(func $h (type 0) (call $f (local.get 0)))
		(func $late (type 0) (drop (call $f (local.get 0))) i32.const 7)`,
	wrong: [][2]string{
		{"(local.set $x (i32.const 7)) (drop (call $h (local.get 0)))", "(local.set $x (call $late (local.get 0)))"},
		{"catch $e", "catch $other"}, {"catch $e", "catch_all"},
	},
}, {
	name: "a try_table's label reads a write",
	old: `block try_table (catch $e 0) (local.set $x (i32.const 7)) ` +
		`(drop (call $f (local.get 0))) end end local.get $x`,
	new: `block try_table (catch $e 0) (local.set $x (i32.const 7)) ` +
		`(drop (call $h (local.get 0))) end end local.get $x`,
	helpers: `(func $h (type 0) (call $f (local.get 0)))
		(func $late (type 0) (drop (call $f (local.get 0))) i32.const 7)`,
	wrong: [][2]string{
		{"(local.set $x (i32.const 7)) (drop (call $h (local.get 0)))", "(local.set $x (call $late (local.get 0)))"},
		{"catch $e", "catch $other"},
	},
}, {
	name:    "delegate passes a handler by",
	old:     `try try try throw $e delegate 1 catch_all unreachable end catch_all end local.get 0`,
	new:     `try call $h catch_all end local.get 0`,
	helpers: `(func $h try try throw $e delegate 1 catch_all unreachable end)`,
	wrong:   [][2]string{{"delegate 1", "delegate 0"}},
}, {
	name:    "rethrow names its exception",
	old:     `try throw $e catch_all try throw $other catch_all rethrow 1 end end local.get 0`,
	new:     `call $h local.get 0`,
	helpers: `(func $h try throw $e catch_all try throw $other catch_all rethrow 1 end end)`,
	wrong:   [][2]string{{"rethrow 1", "rethrow 0"}},
}, {
	name:    "a real call may overwrite scratch",
	old:     `(local.set $x (i32.load (local.get 0))) (i32.add (call $f (i32.const 1)) (local.get $x))`,
	new:     `(call $h (local.get 0)) (local.set $x (global.get $s)) (i32.add (call $f (i32.const 1)) (local.get $x))`,
	helpers: scratch + `(func $h (param i32) (global.set $s (i32.load (local.get 0))))`,
	wrong:   [][2]string{{"(local.get $x)", "(global.get $s)"}, {"global.set $s", "drop"}},
}, {
	name: "scratch lasts past a branch, but not past a call on any way",
	old: `(local.set $x (i32.load (local.get 0))) ` +
		`(if (local.get 0) (then (drop (call $f (i32.const 1))) unreachable)) local.get $x`,
	new: `(call $h (local.get 0)) (if (local.get 0) ` +
		`(then (drop (call $f (i32.const 1))) unreachable)) global.get $s`,
	helpers: scratch + `(func $h (param i32) (global.set $s (i32.load (local.get 0))))`,
	wrong:   [][2]string{{"(if (local.get 0)", "(global.set $s (i32.const 0)) (if (local.get 0)"}},
}, {
	name: "a call in an earlier segment overwrites scratch",
	old: `(local.set $x (i32.load (local.get 0))) ` +
		`(if (local.get 0) (then (drop (call $f (i32.const 1))))) local.get $x`,
	new: `(call $h (local.get 0)) (local.set $x (global.get $s)) ` +
		`(if (local.get 0) (then (drop (call $f (i32.const 1))))) local.get $x`,
	helpers: scratch + `(func $h (param i32) (global.set $s (i32.load (local.get 0))))`,
	wrong:   [][2]string{{"local.get $x", "global.get $s"}},
}, {
	name: "a displacement",
	old: `(if (i32.load offset=24 (local.get 0)) ` +
		`(then (i32.store8 offset=17 (local.get 0) (local.get 0)))) local.get 0`,
	new: `(call $h (local.get 0) (i32.const 16)) local.get 0`,
	helpers: adder + `(func $h (param i32 i32) (local.set 1 (call $add (local.get 0) (local.get 1)))
		(if (i32.load offset=8 (local.get 1)) (then (i32.store8 offset=1 (local.get 1) (local.get 0)))))`,
	adders: []uint32{2},
	wrong: [][2]string{
		{"i32.const 16", "i32.const 15"}, {"offset=1 ", "offset=2 "}, {"call $add", "i32.add"}, {"ge_u", "gt_u"},
		{"ge_u", "ge_s"},
		{"offset=1 (local.get 1)", "offset=1 (local.get 0)"}, {"offset=1 (local.get 1)", "offset=17 (local.get 1)"},
		{"(local.get 1) (local.get 0))", "(local.get 1) (local.get 1))"}, {"$add (local.get 0)", "$add (i32.const 0)"},
	},
}, {
	name:    "the highest address is in bounds for one byte",
	old:     `(i32.load8_u offset=16 (local.get 0))`,
	new:     `(i32.load8_u offset=1 (call $add (local.get 0) (i32.const 15)))`,
	helpers: adder, adders: []uint32{2},
	wrong: [][2]string{{"offset=1 (call $add (local.get 0) (i32.const 15", "(call $add (local.get 0) (i32.const 16"}},
}, {
	name: "a base that a loop changes",
	old:  `loop (br_if 0 (local.tee 0 (i32.load offset=16 (local.get 0)))) end local.get 0`,
	new: `loop (local.set $x (call $add (local.get 0) (i32.const 16))) ` +
		`(br_if 0 (local.tee 0 (i32.load (local.get $x)))) end local.get 0`,
	helpers: adder, adders: []uint32{2},
	wrong: [][2]string{
		{
			"loop (local.set $x (call $add (local.get 0) (i32.const 16)))",
			"(local.set $x (call $add (local.get 0) (i32.const 16))) loop",
		},
	},
}, {
	name:    "an alignment may fall, but an atomic access stays",
	old:     `(i32.atomic.load offset=16 (i32.load align=2 (local.get 0)))`,
	new:     `(i32.atomic.load offset=16 (i32.load align=1 (local.get 0)))`,
	helpers: adder, adders: []uint32{2},
	wrong: [][2]string{
		{"align=1", "align=4"},
		{
			"offset=16 (i32.load align=1 (local.get 0))", "(call $add (i32.load align=1 (local.get 0)) (i32.const 16))",
		},
	},
}, {
	name:    "only an immutable global is a constant",
	old:     `i32.const 1000`,
	new:     `global.get 0`,
	helpers: `(global i32 (i32.const 1000))`,
	wrong:   [][2]string{{"global i32", "global (mut i32)"}, {"1000", "1001"}},
}, {
	name:    "an added global must not trap as it is made",
	old:     `local.get 0`,
	new:     `local.get 0`,
	helpers: `(global i32 (i32.const 0))`,
	wrong:   [][2]string{{"i32 (i32.const 0)", "anyref (array.new_default $bytes (i32.const -1))"}},
}, {
	name: "floats are their bits",
	old:  `(f64.store (local.get 0) (f64.const 0)) (f64.store (local.get 0) (f64.const nan:0x1)) local.get 0`,
	new: `(local f64) (f64.store (local.get 0) (local.get 3)) ` +
		`(f64.store (local.get 0) (f64.const nan:0x1)) local.get 0`,
	wrong: [][2]string{{"(local.get 3)", "(f64.const -0)"}, {"nan:0x1", "nan:0x2"}},
}, {
	name:  "a trap counts though its value is dropped",
	old:   `(local.set $x (i32.load (local.get 0))) local.get 0`,
	new:   `(drop (i32.load (local.get 0))) local.get 0`,
	wrong: [][2]string{{"(i32.load (local.get 0))", "(local.get 0)"}},
}, {
	name:    "a tail call stays one",
	old:     `(return_call $f (local.get 0))`,
	new:     `nop (return_call $f (local.get 0))`,
	helpers: `(func $h (type 0) (return_call $f (local.get 0)))`,
	wrong:   [][2]string{{"nop (return_call $f", "(call $f"}, {"nop (return_call $f", "(call $h"}},
}, {
	name:  "each label of a br_table",
	old:   `block block (br_table 0 1 0 1 0 (local.get 0)) end unreachable end local.get 0`,
	new:   `block block nop (br_table 0 1 0 1 0 (local.get 0)) end unreachable end local.get 0`,
	wrong: [][2]string{{"0 1 0 1 0", "0 1 1 1 0"}, {"0 1 0 1 0", "0 1 0 1 1"}, {"0 1 0 1 0", "0 1 0 1"}},
}, {
	name:    "a flag",
	old:     `block (br_if 0 (i32.load (local.get 0))) unreachable end local.get 0`,
	new:     `block (br_if 0 (call $h (local.get 0))) unreachable end local.get 0`,
	helpers: `(func $h (type 0) block (br_if 0 (i32.load (local.get 0))) i32.const 0 return end i32.const 1)`,
	wrapped: []uint32{2}, flagged: []uint32{2},
	wrong: [][2]string{
		{"i32.const 0", "i32.const 2"}, {"i32.const 1", "i32.const 0"}, {"i32.const 1", "local.get 0"},
		{"return", "drop"},
	},
}, {
	name:    "a helper that never returns",
	old:     `local.get 0`,
	new:     `call $h local.get 0`,
	helpers: `(func $h nop)`,
	wrong:   [][2]string{{"nop", "call $h"}, {"nop", "loop br 0 end"}, {"nop", "unreachable"}},
}}

func (s subtlety) check(t *testing.T, change [2]string, claim equivalence.Witness) error {
	body, helpers, _ := strings.Cut(strings.Replace(s.new+"\x00"+s.helpers, change[0], change[1], 1), "\x00")
	return equivalence.Check(t.Context(), module(s.old, ""), module(body, helpers), claim)
}

func TestSubtleties(t *testing.T) {
	for _, s := range subtleties {
		t.Run(s.name, func(t *testing.T) {
			claim := equivalence.Witness{
				Funcs: []uint32{0, 1}, Wrapped: s.wrapped, Flagged: s.flagged, Adders: s.adders,
			}
			require.NoError(t, s.check(t, [2]string{}, claim))
			for _, change := range s.wrong {
				err := s.check(t, change, claim)
				if assert.Error(t, err, change) {
					assert.False(t, isInvalid(err), "%v: %v", change, err)
				}
			}
		})
	}
}

// No claim makes a wrong rewrite pass.
func TestFalseClaims(t *testing.T) {
	lists := [][]uint32{nil, {2}, {3}, {2, 3}, {1}, {99}}
	for _, s := range subtleties {
		for _, change := range s.wrong {
			for _, wrapped := range lists {
				for _, flagged := range lists {
					claim := equivalence.Witness{
						Funcs: []uint32{0, 1}, Wrapped: wrapped, Flagged: flagged, Adders: s.adders,
					}
					assert.Error(t, s.check(t, change, claim), "%s: %v under %v", s.name, change, claim)
				}
			}
		}
	}
}

func TestFalseMapsOfFunctions(t *testing.T) {
	m := module(`local.get 0`, `(func (type 0) local.get 0) (func (type 1)) (export "a" (func 1))`)
	require.NoError(t, equivalence.Check(t.Context(), m, m, equivalence.Witness{Funcs: []uint32{0, 1, 2, 3}}))
	wrongMaps := [][]uint32{nil, {0, 1, 2}, {0, 1, 1, 3}, {1, 0, 2, 3}, {0, 1, 3, 2}, {0, 2, 1, 3}, {0, 1, 2, 4}}
	for _, funcs := range wrongMaps {
		assert.Error(t, equivalence.Check(t.Context(), m, m, equivalence.Witness{Funcs: funcs}), funcs)
	}
}

func TestHelpersThatExpandWithoutEndAreRejected(t *testing.T) {
	var helpers strings.Builder
	for i := range 100 {
		fmt.Fprintf(&helpers, "(func $h%d call $h%d call $h%[2]d)", i, i+1)
	}
	after := module(`call $h0 local.get 0`, helpers.String()+"(func $h100)")
	err := equivalence.Check(t.Context(), module(`local.get 0`, ""), after, equivalence.Witness{Funcs: []uint32{0, 1}})
	var e *equivalence.Error
	require.ErrorAs(t, err, &e)
	assert.EqualValues(t, 1, e.Func)
}
