package walk_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/ir"
	"wasm-outline/ir/text"
	"wasm-outline/ir/validate"
	"wasm-outline/ir/walk"
)

// Fold sums of constants, from the inside out.
func Example() {
	m, _ := text.Parse([]byte(`(func (result i32) (i32.add (i32.add (i32.const 1) (i32.const 2)) (i32.const 4)))`))
	env, _ := validate.Declarations(m)
	w := walk.Walker{Env: env}
	w.On(func(c *walk.Cursor) {
		if e := c.Expr(); len(e) == 3 && e[0].Op == ir.OpI32Const && e[1].Op == ir.OpI32Const {
			c.ReplaceExpr(ir.New(ir.OpI32Const, e[0].Index()+e[1].Index()))
		}
	}, ir.OpI32Add)
	fmt.Println(w.WalkModule(m), listing(&m.Funcs[0].Code, m.Funcs[0].Instrs))
	// Output: <nil> i32.const 7; end
}

func listing(code *ir.Code, instrs []ir.Instr) string {
	var words []string
	for _, in := range instrs {
		words = append(words, text.Instr(code, in))
	}
	return strings.Join(words, "; ")
}

func typed(t *testing.T, source string) (*ir.Module, *walk.Walker) {
	t.Helper()
	m, err := text.Parse([]byte(source))
	require.NoError(t, err)
	env, err := validate.Declarations(m)
	require.NoError(t, err)
	return m, &walk.Walker{Env: env}
}

// record returns a callback that notes each opcode behind a prefix.
func record(log *[]string, prefix string) func(*walk.Cursor) {
	return func(c *walk.Cursor) { *log = append(*log, prefix+c.Instr.Op.String()) }
}

func TestPostOrder(t *testing.T) {
	m, w := typed(t, `(func i32.const 1 if nop else block unreachable end end return)`)
	var log []string
	w.Instr = record(&log, "")
	w.On(record(&log, "on "), ir.OpNop, ir.OpBlock)
	require.NoError(t, w.WalkFunc(m, 0))
	assert.Equal(t, []string{"i32.const", "on nop", "unreachable", "on block", "if", "return"}, log)
}

func TestLinearExecution(t *testing.T) {
	m, w := typed(t, `(func call 0 block loop i32.const 0 br_if 0 end nop end try call 0 catch_all return end)`)
	var log []string
	w.Instr, w.Cut = record(&log, ""), record(&log, "|")
	require.NoError(t, w.WalkFunc(m, 0))
	assert.Equal(t, "call |loop i32.const br_if |br_if loop nop |end block call |call |catch_all return |return |end try |end", strings.Join(log, " "))
}

func TestModuleEntries(t *testing.T) {
	m, w := typed(t, `(import "a" "b" (func)) (table 1 funcref (ref.func 0)) (memory 1) (tag) (global i64 (i64.const 1))
		(export "e" (func 1)) (start 1) (elem (i32.const 0) funcref (ref.null func)) (func nop) (data (i32.const 0))`)
	var log []string
	w.Instr = record(&log, "")
	w.Type, w.Import, w.Table, w.Memory = entry[ir.Type](&log), entry[ir.Import](&log), entry[ir.Table](&log), entry[ir.Memory](&log)
	w.Tag, w.Global, w.Export, w.Elem = entry[ir.Tag](&log), entry[ir.Global](&log), entry[ir.Export](&log), entry[ir.Elem](&log)
	w.Func, w.Data = entry[ir.Func](&log), entry[ir.Data](&log)
	w.Start = func(f *uint32) { *f = 0 }
	require.NoError(t, w.WalkModule(m))
	assert.Equal(t, "Type0 Import0 ref.func Table0 Memory0 Tag0 i64.const Global0 Export0 i32.const ref.null Elem0 Func0 nop Func1 i32.const Data0",
		strings.Join(log, " "))
	assert.Zero(t, *m.Start)
}

func entry[T any](log *[]string) func(uint32, *T) {
	return func(index uint32, e *T) {
		*log = append(*log, fmt.Sprint(strings.TrimPrefix(fmt.Sprintf("%T", e), "*ir."), index))
	}
}

func TestExpr(t *testing.T) {
	for body, want := range map[string]string{
		"i32.const 1 i32.const 2 i32.eqz return":                         "i32.const 2; i32.eqz; return",
		"i32.const 1 i32.const 2 nop i32.const 3 i32.add return":         "i32.const 2; nop; i32.const 3; i32.add; return",
		"i32.const 1 if (result i32) call 0 else unreachable end return": "i32.const 1; if (result i32); call 0; else; unreachable; end; return",
		"call $two i32.add return":                                       "call 1; i32.add; return",
		"call $two return":                                               "",
		"i32.const 1 block (param i32) return end unreachable":           "",
		"unreachable block i32.const 1 return end":                       "",
		"i32.const 1 block (param i32) (result i32) i32.eqz end return":  "i32.const 1; block (type 1); i32.eqz; end; return",
	} {
		m, w := typed(t, "(func (result i32) "+body+") (func $two (result i32 i32) unreachable)")
		got := "not visited"
		w.On(func(c *walk.Cursor) { got = listing(c.Code, c.Expr()) }, ir.OpReturn)
		require.NoError(t, w.WalkFunc(m, 0))
		assert.Equal(t, want, got, body)
	}
}

func TestReplace(t *testing.T) {
	m, w := typed(t, `(func i32.const 1 if nop end i32.const 2 if nop end block nop end)`)
	f := &m.Funcs[0]
	for i := range f.Instrs {
		f.Instrs[i].Pos = uint32(100 + i)
	}
	w.On(func(c *walk.Cursor) { c.Replace(c.Instr, ir.Instr{Op: ir.OpUnreachable}) }, ir.OpNop)
	w.On(func(c *walk.Cursor) {
		if c.Index == 1 {
			c.Replace(ir.Instr{Op: ir.OpDrop})
		} else {
			assert.True(t, c.ReplaceExpr())
		}
	}, ir.OpIf)
	require.NoError(t, w.WalkFunc(m, 0))
	assert.Equal(t, "i32.const 1; drop; block; nop; unreachable; end; end", listing(&f.Code, f.Instrs))
	var positions []uint32
	for _, in := range f.Instrs {
		positions = append(positions, in.Pos)
	}
	assert.Equal(t, []uint32{100, 101, 108, 109, 109, 110, 111}, positions)
}

func TestInvalidCodeIsLeftAlone(t *testing.T) {
	m, w := typed(t, `(func nop nop)`)
	m.Funcs[0].Instrs[1].Op = ir.OpDrop
	w.Instr = func(c *walk.Cursor) { c.Replace() }
	require.ErrorContains(t, w.WalkModule(m), "function 0: ")
	assert.Len(t, m.Funcs[0].Instrs, 3)
}

// An expression takes nothing from the stack, so it can stand in a block of its own.
func TestExpressionsAreSelfContained(t *testing.T) {
	replaced := 0
	for seed := range uint64(100) {
		m := gen.Module(seed, gen.Wazero)
		env, err := validate.Declarations(m)
		require.NoError(t, err)
		w := walk.Walker{Env: env, Instr: func(c *walk.Cursor) {
			expr := c.Expr()
			for _, in := range expr {
				if in.Op.Has(ir.EffectBranch) {
					return
				}
			}
			if expr != nil && len(c.Instr.Op.Info().Out) == 1 && c.Instr.Op.Info().Out[0] == ir.I32 {
				with := append([]ir.Instr{ir.New(ir.OpBlock, uint32(ir.BlockResult(ir.I32)))}, expr...)
				c.ReplaceExpr(append(with, ir.Instr{Op: ir.OpEnd})...)
				replaced++
			}
		}}
		require.NoError(t, w.WalkModule(m))
		require.NoError(t, validate.Module(t.Context(), m), "seed %d", seed)
	}
	assert.Greater(t, replaced, 10_000)
}

func TestDeepNesting(t *testing.T) {
	const depth = 200_000
	m, w := typed(t, "(func "+strings.Repeat("block ", depth)+strings.Repeat("end ", depth)+")")
	deepest := 0
	w.Instr = func(c *walk.Cursor) {
		deepest = max(deepest, c.Depth())
		c.Replace()
	}
	require.NoError(t, w.WalkModule(m))
	assert.Equal(t, depth-1, deepest)
	assert.Len(t, m.Funcs[0].Instrs, 1)
}
