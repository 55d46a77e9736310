package stringify_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/ir/text"
	"wasm-outline/ir/validate"
	"wasm-outline/stringify"
)

func hash(source string) (*ir.Module, *stringify.Code, error) {
	m, err := text.Parse([]byte(source))
	if err != nil {
		return nil, nil, err
	}
	env, err := validate.Declarations(m)
	if err != nil {
		return nil, nil, err
	}
	var funcs []uint32
	for i := range m.Funcs {
		funcs = append(funcs, uint32(i))
	}
	code, err := stringify.Options{}.Hash(context.Background(), env, funcs)
	return m, code, err
}

func Example() {
	_, code, err := hash(`(func (param i32 i32)
		local.get 0 if local.get 1 drop else nop end local.get 1 drop)`)
	if err != nil {
		panic(err)
	}
	symbols, places := code.Text, code.Places
	var words []string
	for i, s := range symbols {
		if places[i] < 0 {
			words = append(words, fmt.Sprint("#", math.MaxUint32-s+1))
		} else {
			words = append(words, fmt.Sprint(s))
		}
	}
	fmt.Println(strings.Join(words, " "))
	// Output: #1 0 1 0 2 #2 #3 0 2 #4 3 #5
}

func TestStringifyWalkerOrder(t *testing.T) {
	m, err := text.Parse([]byte(`(tag) (func
		i32.const 1
		if i32.const 2 block i32.const 3 drop end drop else loop i32.const 4 drop end end
		try i32.const 5 drop catch 0 i32.const 6 drop catch_all end
		i32.const 7 drop)`))
	require.NoError(t, err)
	code := &m.Funcs[0].Code
	var steps []string
	w := stringify.StringifyWalker{
		Instr: func(i int) {
			steps = append(steps,
				strings.TrimPrefix(text.Instr(code, code.Instrs[i]), "i32.const "))
		},
		Separator: func(why stringify.Separator, _ int) { steps = append(steps, "<"+why.String()+">") },
	}
	w.Walk(code)
	assert.Equal(t, "<function> 1 if try 7 drop <function end> "+
		"<if> 2 block drop <else> loop <end> "+
		"<try> 5 drop <catch> 6 drop <catch> <end> "+
		"<block> 3 drop <end> <loop> 4 drop <end>", strings.Join(steps, " "))
}

// Each case gives two functions' code, and whether their last symbols are equal.
func TestWhatIsEqual(t *testing.T) {
	for name, c := range map[string]struct {
		a, b  string
		equal bool
	}{
		"other locals":           {"block local.get 0 local.set 1 end", "block local.get 1 local.set 0 end", true},
		"a local and a constant": {"block local.get 0 drop end", "block i32.const 5 drop end", true},
		"locals of other types":  {"block local.get 0 drop end", "block local.get 2 drop end", false},
		"drops of other types":   {"local.get 0 drop", "local.get 2 drop", false},
		"other offsets": {"i32.const 0 i32.const 0 i32.store", "i32.const 0 i32.const 0 i32.store offset=4",
			false},
		"a difference deep down": {"block loop block nop end end end", "block loop block nop nop end end end", false},
		"other conditions":       {"local.get 0 if nop end", "local.get 1 i32.eqz if nop end", true},
		"the other arm":          {"local.get 0 if nop else end", "local.get 0 if else nop end", false},
	} {
		t.Run(name, func(t *testing.T) {
			m, code, err := hash(fmt.Sprintf("(memory 1) (func (param i32 i32 i64) %s) (func (param i32 i32 i64) %s)",
				c.a, c.b))
			require.NoError(t, err)
			last := func(f int) uint32 {
				instrs := m.Funcs[f].Instrs
				i := int32(len(instrs) - 2)
				if instrs[i].Op == ir.OpEnd {
					i = m.Funcs[f].Links(nil)[i]
				}
				return code.Symbols[code.Starts[f]+i]
			}
			assert.Equal(t, c.equal, last(0) == last(1))
		})
	}
}

func TestDeadCodeIsFixedAndSoIsWhatHoldsIt(t *testing.T) {
	_, code, err := hash(`(func block return nop block nop end end nop)`)
	require.NoError(t, err)
	var fixed []bool
	for _, s := range code.Symbols {
		fixed = append(fixed, s == stringify.Fixed)
	}
	assert.Equal(t, []bool{true, false, true, true, true, true, false, false, false}, fixed)
}
