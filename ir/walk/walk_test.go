package walk_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/ir/text"
	"wasm-outline/ir/validate"
	"wasm-outline/ir/walk"
)

// open returns the last function of a module, and a walker for it.
func open(source string) (*ir.Func, *walk.Walker) {
	m, err := text.Parse([]byte(source))
	if err != nil {
		log.Fatal(err)
	}
	env, err := validate.Declarations(m)
	if err != nil {
		log.Fatal(err)
	}
	return &m.Funcs[len(m.Funcs)-1], walk.New(env)
}

func Example() {
	f, w := open(`(func (result i32) i32.const 1 i32.const 2 i32.add)`)
	err := w.Func(f, func(c *walk.Cursor) { fmt.Println(c.Instr.Op, c.Operands, c.Types.Stack()) })
	fmt.Println(err)
	// Output:
	// i32.const 0 [i32]
	// i32.const 0 [i32 i32]
	// i32.add 2 [i32]
	// end 1 [i32]
	// <nil>
}

func TestCodeIsDeadUpToTheEndOfItsBody(t *testing.T) {
	f, w := open(`(func i32.const 1 if unreachable block nop end loop return end nop else nop end nop)`)
	var dead []string
	require.NoError(t, w.Func(f, func(c *walk.Cursor) {
		if c.Dead {
			dead = append(dead, c.Instr.Op.String())
		}
	}))
	assert.Equal(t, "block nop end loop return end nop else", strings.Join(dead, " "))
}

func TestAnExitTakesOnlyTheOperandsThatItUses(t *testing.T) {
	for exit, want := range map[string]int{
		"unreachable": 0, "return": 1, "br 0": 1, "br_table 0 0": 2, "return_call 0": 2, "throw 0": 1,
		"return_call_indirect (param i32) (result i32)": 2, "ref.null exn throw_ref": 1,
	} {
		f, w := open(`(table 1 funcref) (tag (param i32)) (func (param i32 i32) (result i32) i32.const 0)
			(func (result i32) i32.const 1 i32.const 2 i32.const 3 ` + exit + `)`)
		got := -1
		require.NoError(t, w.Func(f, func(c *walk.Cursor) {
			if c.Instr.Op.Has(ir.EffectEnds) {
				got = c.Operands
			}
		}))
		assert.Equal(t, want, got, exit)
	}
}

func TestAWalkEndsAtInvalidCode(t *testing.T) {
	f, w := open(`(func nop nop)`)
	f.Instrs[1].Op = ir.OpDrop
	visits := 0
	require.ErrorContains(t, w.Func(f, func(*walk.Cursor) { visits++ }), "an operand is missing")
	assert.Equal(t, 1, visits)
}
