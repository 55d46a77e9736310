package equivalence_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/equivalence"
)

// A respelling is a true rewrite with its claims, and wrong ones that are each one
// replacement away, in the old code and the new alike. Claims name the old code's
// instructions by their indices.
type respelling struct {
	name, old, new            string
	passed, negations, swaps  []int
	foldAt, foldLength, value int
	wrong                     [][2]string
}

const (
	effect      = ` (drop (call $f (i32.const 1))) `
	otherEffect = ` (drop (call $f (i32.const 2))) `
)

var respellings = []respelling{{
	name: "two values that are live at once need two locals",
	old: `(local.set $x (call $f (local.get 0))) (local.set $y (call $f (local.get 0))) ` +
		`(i32.sub (local.get $x) (local.get $y))`,
	new: `(local.set 2 (call $f (local.get 0))) (local.set 0 (call $f (local.get 0))) ` +
		`(i32.sub (local.get 2) (local.get 0))`,
	wrong: [][2]string{{
		"(local.set 0 (call $f (local.get 0))) (i32.sub (local.get 2) (local.get 0))",
		"(local.set 2 (call $f (local.get 0))) (i32.sub (local.get 2) (local.get 2))",
	}},
}, {
	name:  "a local that relies on its zero cannot be a parameter",
	old:   `(if (memory.size) (then (local.set $x (i32.const 7)))) local.get $x`,
	new:   `(if (memory.size) (then (local.set 2 (i32.const 7)))) local.get 2`,
	wrong: [][2]string{{"(local.set 2 (i32.const 7)))) local.get 2", "(local.set 0 (i32.const 7)))) local.get 0"}},
}, {
	name: "a handler's local is live all through the try",
	old: `(local.set $x (memory.size)) try (drop (call $f (local.tee $y (i32.const 7)))) catch_all ` +
		`(return (local.get $x)) end i32.const 0`,
	new: `(local.set 0 (memory.size)) try (drop (call $f (local.tee 1 (i32.const 7)))) catch_all ` +
		`(return (local.get 0)) end i32.const 0`,
	wrong: [][2]string{{"local.tee 1", "local.tee 0"}},
}, {
	name:  "a write of zero is needed in a loop",
	old:   `block (local.set $x (i32.const 0)) (br_if 0 (local.tee $x (call $f (local.get $x)))) end i32.const 0`,
	new:   `block (br_if 0 (local.tee $x (call $f (local.get $x)))) end i32.const 0`,
	wrong: [][2]string{{"block", "loop"}},
}, {
	name:  "a read does not move above a write",
	old:   `(local.set $x (call $f (local.tee $y (memory.size)))) (i32.sub (local.get 0) (local.get $x))`,
	new:   `(i32.sub (local.get 0) (call $f (local.tee $y (memory.size))))`,
	wrong: [][2]string{{"local.tee $y", "local.tee 0"}},
}, {
	name: "operands that commute", swaps: []int{2},
	old:   `local.get 0 local.get $x i32.add`,
	new:   `local.get $x local.get 0 i32.add`,
	wrong: [][2]string{{"add", "sub"}, {"add", "shl"}, {"add", "div_u"}, {"local.get $x", "memory.size"}},
}, {
	name: "a comparison is mirrored", swaps: []int{2},
	old:   `local.get 0 local.get $x i32.gt_u`,
	new:   `local.get $x local.get 0 i32.lt_u`,
	wrong: [][2]string{{"lt_u", "gt_u"}, {"lt_u", "le_u"}, {"lt_u", "lt_s"}},
}, {
	name: "floats do not commute", swaps: []int{2},
	old:   `(local i64 i64) local.get 3 local.get 4 i64.eq`,
	new:   `(local i64 i64) local.get 4 local.get 3 i64.eq`,
	wrong: [][2]string{{"i64", "f64"}},
}, {
	name: "a fold", foldLength: 3, value: 12,
	old: `i32.const 3 i32.const 4 i32.mul`,
	new: `i32.const 12`,
	wrong: [][2]string{
		{"mul", "add"}, {"const 12", "const 13"}, {"i32.const 4", "local.get 0"},
		{"i32.const 4 i32.mul", "i32.const 0 i32.div_u"},
	},
}, {
	name: "a br_if loses its eqz", negations: []int{3},
	old:   `block local.get 0 i32.eqz br_if 0` + effect + `end i32.const 0`,
	new:   `(local.get 0) if` + effect + `end i32.const 0`,
	wrong: [][2]string{{"(local.get 0) if", "(local.get 0) i32.eqz if"}, {"i32.eqz", "i32.clz"}, {") if", ") if else"}},
}, {
	name: "a br_if gains an eqz", negations: []int{2},
	old:   `block local.get 0 br_if 0` + effect + `end i32.const 0`,
	new:   `local.get 0 i32.eqz if` + effect + `end i32.const 0`,
	wrong: [][2]string{{"i32.eqz", ""}, {"block", "loop"}},
}, {
	name: "a br_if's comparison is negated", negations: []int{4},
	old:   `block i64.const 1 i64.const 2 i64.lt_s br_if 0` + effect + `end i32.const 0`,
	new:   `i64.const 1 i64.const 2 i64.ge_s if` + effect + `end i32.const 0`,
	wrong: [][2]string{{"ge_s", "gt_s"}, {"ge_s", "ge_u"}, {"ge_s", "lt_s"}},
}, {
	name: "a comparison of floats has no opposite", negations: []int{4},
	old:   `block f32.const nan f32.const 2 f32.lt br_if 0` + effect + `end i32.const 0`,
	new:   `f32.const nan f32.const 2 f32.lt i32.eqz if` + effect + `end i32.const 0`,
	wrong: [][2]string{{"lt i32.eqz", "ge"}},
}, {
	name: "a br becomes an else", passed: []int{2},
	old:   `block local.get 0 if` + effect + `br 1 end` + otherEffect + `end i32.const 0`,
	new:   `local.get 0 if` + effect + `else` + otherEffect + `end i32.const 0`,
	wrong: [][2]string{{"br 1", "br 0"}, {"br 1", ""}, {"else" + otherEffect + "end", "end" + otherEffect}},
}, {
	name: "two labels become one", passed: []int{2},
	old:   `local.get 0 if block (br_if 0 (memory.size))` + effect + `end end i32.const 0`,
	new:   `local.get 0 if (br_if 0 (memory.size))` + effect + `end i32.const 0`,
	wrong: [][2]string{{"end end", "end" + otherEffect + "end"}, {"block", "loop"}},
}, {
	name: "a block moves into a loop", negations: []int{3},
	old:   `block loop memory.size br_if 1` + effect + `br 0 end unreachable end i32.const 0`,
	new:   `loop memory.size i32.eqz if` + effect + `br 1 end end i32.const 0`,
	wrong: [][2]string{{"br 1 end end", "br 0 end end"}, {"br 0 end unreachable", "end unreachable"}},
}}

func (r respelling) check(t *testing.T, change [2]string) error {
	before := module(strings.ReplaceAll(r.old, change[0], change[1]), "")
	after := module(strings.ReplaceAll(r.new, change[0], change[1]), "")
	instrs := decode(t, before).Funcs[1].Instrs
	offsets := func(indices []int) (offsets []uint32) {
		for _, i := range indices {
			offsets = append(offsets, instrs[i].Pos)
		}
		return offsets
	}
	claims := equivalence.Respellings{
		Passed: offsets(r.passed), Negations: offsets(r.negations), Swaps: offsets(r.swaps),
	}
	if r.foldLength > 0 {
		value := ir.Code{Instrs: []ir.Instr{ir.New(ir.OpI32Const, uint32(r.value))}}
		claims.Folds = []equivalence.Fold{{Offset: instrs[r.foldAt].Pos, Length: r.foldLength, Value: value}}
	}
	witness := equivalence.Witness{Funcs: []uint32{0, 1}, Respelt: []equivalence.Respellings{1: claims}}
	return equivalence.Check(t.Context(), before, after, witness)
}

func TestRespellings(t *testing.T) {
	for _, r := range respellings {
		t.Run(r.name, func(t *testing.T) {
			require.NoError(t, r.check(t, [2]string{}))
			for _, change := range r.wrong {
				var differs *equivalence.Error
				assert.ErrorAs(t, r.check(t, change), &differs, change)
			}
		})
	}
}

// No other claim about one instruction makes a wrong rewrite pass.
func TestFalseRespellings(t *testing.T) {
	for _, r := range respellings {
		for _, change := range r.wrong {
			for i := range decode(t, module(strings.ReplaceAll(r.old, change[0], change[1]), "")).Funcs[1].Instrs {
				passed, negated, swapped := r, r, r
				passed.passed, negated.negations, swapped.swaps = []int{i}, []int{i}, []int{i}
				for _, other := range []respelling{passed, negated, swapped} {
					assert.Error(t, other.check(t, change), "%s: %v, with a claim about %d", r.name, change, i)
				}
			}
		}
	}
}

func TestPathsThatNeverMeetAreRejected(t *testing.T) {
	const branches = 100
	r := respelling{old: strings.Repeat(`block memory.size br_if 0 end `, branches) + `local.get 0`}
	r.new = strings.Repeat(`memory.size br_if 0 `, branches)
	r.new = `block ` + r.new + `end local.get 0`
	for i := range branches {
		r.passed = append(r.passed, 4*i)
	}
	assert.Error(t, r.check(t, [2]string{}))
}
