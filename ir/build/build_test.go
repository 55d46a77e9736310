package build_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/build"
	"wasm-outline/ir/text"
	"wasm-outline/ir/validate"
)

var i32 = []ir.ValType{ir.I32}

func Example() {
	m := &ir.Module{Types: []ir.Type{{Params: i32, Results: i32}}, Funcs: []ir.Func{{}}}
	env, err := validate.Declarations(m)
	if err != nil {
		panic(err)
	}
	b := build.New(env)
	b.BeginFunc(&m.Funcs[0])
	b.Emit(build.E(ir.Instr{Op: ir.OpI32Mul}, build.E(ir.New(ir.OpLocalGet, 0)), build.E(build.I32(3))))
	if err := b.Finish(&m.Funcs[0]); err != nil {
		panic(err)
	}
	for _, in := range m.Funcs[0].Instrs {
		fmt.Println(text.Instr(&m.Funcs[0].Code, in))
	}
	// Output:
	// local.get 0
	// i32.const 3
	// i32.mul
	// end
}

// begin starts on function 0 of a module, whose function 1 leaves nothing.
func begin(t *testing.T, signature string) (*build.Builder, *ir.Module) {
	t.Helper()
	m, err := text.Parse([]byte(`(func (export "f") ` + signature + ` unreachable) (func)`))
	require.NoError(t, err)
	env, err := validate.Declarations(m)
	require.NoError(t, err)
	b := build.New(env)
	b.BeginFunc(&m.Funcs[0])
	return b, m
}

func listing(f *ir.Func) string {
	var words []string
	for _, in := range f.Instrs {
		words = append(words, text.Instr(&f.Code, in))
	}
	return strings.Join(words, "; ")
}

func TestControlFlowWithInputs(t *testing.T) {
	// The sum of 1..n, negated if it is odd.
	b, m := begin(t, "(param i32) (result i64)")
	sum := b.Local(ir.I32)
	b.Add(build.I32(0))
	b.Open(ir.OpLoop, i32, i32)
	b.Emit(build.E(ir.Instr{Op: ir.OpI32Add}, build.E(ir.New(ir.OpLocalGet, 0))))
	b.Add(ir.New(ir.OpLocalGet, 0), build.I32(1), ir.Instr{Op: ir.OpI32Sub}, ir.New(ir.OpLocalTee, 0),
		ir.New(ir.OpBrIf, 0))
	b.End()
	b.Add(ir.New(ir.OpLocalTee, sum), ir.New(ir.OpLocalGet, sum), build.I32(1), ir.Instr{Op: ir.OpI32And})
	b.Open(ir.OpIf, i32, []ir.ValType{ir.I64})
	b.Op(ir.OpI64ExtendI32U)
	b.Add(build.I64(-1), ir.Instr{Op: ir.OpI64Mul})
	b.Op(ir.OpElse)
	assert.Equal(t, i32, b.Types().Stack())
	b.Op(ir.OpI64ExtendI32U)
	b.End()
	require.NoError(t, b.Finish(&m.Funcs[0]))
	assert.Len(t, m.Types, 3, "the if has the function's type, and the loop a new one")

	ctx := context.Background()
	engine := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer engine.Close(ctx)
	instance, err := engine.Instantiate(ctx, binary.Encode(m))
	require.NoError(t, err)
	for n, want := range map[uint64]int64{4: 10, 5: -15} {
		got, err := instance.ExportedFunction("f").Call(ctx, n)
		require.NoError(t, err)
		assert.Equal(t, want, int64(got[0]))
	}
}

func TestRejects(t *testing.T) {
	op := func(op ir.Opcode, operands ...build.Expr) build.Expr { return build.E(ir.Instr{Op: op}, operands...) }
	void := build.E(ir.New(ir.OpCall, 1))
	for want, code := range map[string]func(*build.Builder){
		"instruction 1 (i32.eqz): type mismatch: expected i32, found f32": func(b *build.Builder) {
			b.Add(ir.Instr{Op: ir.OpF32Const}, ir.Instr{Op: ir.OpI32Eqz}, ir.New(ir.OpBr, 9))
		},
		"instruction 1 (end): type mismatch: [f64] left over at the end of a block": func(b *build.Builder) {
			b.Add(ir.Instr{Op: ir.OpF64Const})
		},
		"instruction 0 (block): type mismatch: an operand is missing": func(b *build.Builder) {
			b.Open(ir.OpBlock, i32, i32)
		},
		"instruction 1 (end): a block is still open": func(b *build.Builder) {
			b.Open(ir.OpLoop, nil, nil)
		},
		"instruction 0 (else): else is out of place": func(b *build.Builder) { b.Op(ir.OpElse) },
		"instruction 1 (nop): code after the final end": func(b *build.Builder) {
			b.End()
			b.Op(ir.OpNop)
		},
		"instruction 0 (nop): it opens no block": func(b *build.Builder) {
			b.Open(ir.OpNop, nil, nil)
		},
		"instruction 0 (try): only try_table has catch clauses": func(b *build.Builder) {
			b.Open(ir.OpTry, nil, nil, ir.Catch{})
		},
		"instruction 1 (return): operand 1, call, leaves no value": func(b *build.Builder) {
			b.Emit(op(ir.OpReturn, void))
		},
		"instruction 2 (drop): operand 1, nop, leaves no value": func(b *build.Builder) {
			b.Emit(build.E(build.I32(1)), op(ir.OpDrop, op(ir.OpNop)))
		},
	} {
		b, m := begin(t, "")
		code(b)
		assert.EqualError(t, b.Finish(&m.Funcs[0]), want)
		assert.Equal(t, "unreachable; end", listing(&m.Funcs[0]), "a failure leaves the function alone")

		b.BeginFunc(&m.Funcs[0])
		assert.NoError(t, b.Finish(&m.Funcs[0]), "Begin forgets the failure")
	}
}

func TestStackOrderTakesWhatExpressionsDoNot(t *testing.T) {
	b, m := begin(t, "")
	b.Index(ir.OpCall, 1)
	b.Op(ir.OpReturn)
	b.Emit(build.E(ir.Instr{Op: ir.OpDrop}, build.E(ir.Instr{Op: ir.OpUnreachable})))
	require.NoError(t, b.Finish(&m.Funcs[0]))
	assert.Equal(t, "call 1; return; unreachable; drop; end", listing(&m.Funcs[0]))
}

func TestDeepExpression(t *testing.T) {
	b, m := begin(t, "(result i32)")
	e := build.E(build.I32(0))
	for range 100_000 {
		e = build.E(ir.Instr{Op: ir.OpI32Eqz}, e)
	}
	b.Emit(e)
	require.NoError(t, b.Finish(&m.Funcs[0]))
	assert.Len(t, m.Funcs[0].Instrs, 100_002)
}

func TestReuseSharesNothingAndAllocatesOnlyTheResult(t *testing.T) {
	b, _ := begin(t, "")
	var from ir.Code
	from.NewWide(ir.OpBrTable, 7, 7, 7)
	table := from.NewWide(ir.OpBrTable, 0, 1)
	table.Pos = 5
	var f ir.Func
	body := func() {
		b.Begin(i32, nil, nil)
		b.Pos = 9
		b.Open(ir.OpBlock, nil, nil)
		b.Index(ir.OpLocalGet, 0)
		b.Copy(&from, table)
		b.End()
		_ = b.Finish(&f) // checked below
	}
	assert.LessOrEqual(t, testing.AllocsPerRun(10, body), 2.0)
	require.NoError(t, b.Err())

	b.Begin(nil, nil, nil)
	b.Open(ir.OpTryTable, nil, nil, ir.Catch{All: true})
	assert.Equal(t, "block; local.get 0; br_table 0 1; end; end", listing(&f))
	assert.Equal(t, []uint32{9, 5}, []uint32{f.Instrs[1].Pos, f.Instrs[2].Pos})
}
