// Package build makes function bodies that are well-typed by construction.
//
// A Builder takes instructions in stack order and checks each as it arrives.
// Its first error sticks until the next Begin, so a caller checks once, at
// Finish. One Builder serves any number of functions, and allocates only what
// Finish returns.
package build

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/validate"
)

// A Builder builds one body at a time. Builders may share an Env across
// goroutines, as long as none of them adds a type.
type Builder struct {
	// Pos is given to each instruction that has no position of its own. Begin
	// resets it.
	Pos uint32

	env    *validate.Env
	check  *validate.Checker
	code   ir.Code
	locals []ir.Locals
	err    error
}

// New returns a Builder for code of env's module. Call Begin or BeginFunc first.
func New(env *validate.Env) *Builder { return &Builder{env: env, check: env.NewChecker()} }

// Begin starts a body with this signature and these locals.
func (b *Builder) Begin(params []ir.ValType, locals []ir.Locals, results []ir.ValType) {
	b.Pos, b.err = 0, b.env.Refresh()
	b.code.Instrs, b.code.Words = b.code.Instrs[:0], b.code.Words[:0]
	b.locals = append(b.locals[:0], locals...)
	b.check.Begin(params, locals, results)
	b.err = cmp.Or(b.err, b.check.Err())
}

// BeginFunc starts a body with the signature and the locals of f.
func (b *Builder) BeginFunc(f *ir.Func) {
	t := &b.env.Module.Types[f.Type]
	b.Begin(t.Params, f.Locals, t.Results)
}

// Finish closes the body, unless its final end was added already, and makes it
// f's locals and code. After an error it leaves f alone.
func (b *Builder) Finish(f *ir.Func) error {
	if b.check.Depth() == 1 {
		b.End()
	}
	if b.err == nil && !b.check.Done() {
		b.fail(ir.OpEnd, "a block is still open")
	}
	if b.err != nil {
		return b.err
	}
	f.Locals = append([]ir.Locals(nil), b.locals...)
	f.Code = ir.Code{Instrs: slices.Clone(b.code.Instrs), Words: append([]uint32(nil), b.code.Words...)}
	return nil
}

// Err returns the first error since Begin, a *validate.Error.
func (b *Builder) Err() error { return b.err }

// Code returns the body so far. Make instructions with wide immediates in it,
// then Add them.
func (b *Builder) Code() *ir.Code { return &b.code }

// Types shows the stack, the labels and the locals at this point. Only look:
// to step it would leave the Builder behind.
func (b *Builder) Types() *validate.Checker { return b.check }

// Local declares one more local and returns its index.
func (b *Builder) Local(t ir.ValType) uint32 {
	index := uint32(len(b.check.Locals()))
	b.locals = ir.AppendLocal(b.locals, t)
	b.check.AddLocals(ir.Locals{Count: 1, Type: t})
	b.err = cmp.Or(b.err, b.check.Err())
	return index
}

// Add appends instructions. Any wide immediates must be in b.Code().
func (b *Builder) Add(instrs ...ir.Instr) {
	for _, in := range instrs {
		if b.err != nil {
			return
		}
		if in.Pos == 0 {
			in.Pos = b.Pos
		}
		if err := b.check.Step(&b.code, in); err != nil {
			invalid, _ := errors.AsType[*validate.Error](err)
			b.err = &validate.Error{Offset: in.Pos, Place: b.place(in.Op), Cause: invalid.Cause}
			return
		}
		b.code.Instrs = append(b.code.Instrs, in)
	}
}

// Copy appends instructions of other code.
func (b *Builder) Copy(from *ir.Code, instrs ...ir.Instr) {
	for _, in := range instrs {
		b.Add(b.code.Adopt(from, in))
	}
}

// Op appends an instruction without immediates, or with all of them zero.
func (b *Builder) Op(op ir.Opcode) { b.Add(ir.Instr{Op: op}) }

// Index appends an instruction with one index, such as local.get, br or call.
func (b *Builder) Index(op ir.Opcode, index uint32) { b.Add(ir.New(op, index)) }

// Open begins a block, loop, if, try or try_table that takes params from the
// stack and leaves results. Only a try_table has catches.
func (b *Builder) Open(op ir.Opcode, params, results []ir.ValType, catches ...ir.Catch) {
	switch {
	case op == ir.OpTryTable:
		b.Add(b.code.NewTryTable(b.BlockType(params, results), catches))
	case !op.Opens():
		b.fail(op, "it opens no block")
	case len(catches) > 0:
		b.fail(op, "only try_table has catch clauses")
	default:
		b.Index(op, uint32(b.BlockType(params, results)))
	}
}

// End closes the innermost construct.
func (b *Builder) End() { b.Op(ir.OpEnd) }

// BlockType is [ir.Module.AddBlockType] for the Builder's module.
func (b *Builder) BlockType(params, results []ir.ValType) ir.BlockType {
	t := b.env.Module.AddBlockType(params, results)
	b.err = cmp.Or(b.err, b.env.Refresh())
	return t
}

func (b *Builder) fail(op ir.Opcode, cause string) {
	if b.err == nil {
		b.err = &validate.Error{Offset: b.Pos, Place: b.place(op), Cause: cause}
	}
}

func (b *Builder) place(op ir.Opcode) string {
	return fmt.Sprintf("instruction %d (%s)", len(b.code.Instrs), op)
}

// I32 returns an i32.const.
func I32(v int32) ir.Instr { return ir.New(ir.OpI32Const, uint32(v)) }

// I64 returns an i64.const.
func I64(v int64) ir.Instr { return ir.Instr{Op: ir.OpI64Const, Imm: uint64(v)} }
