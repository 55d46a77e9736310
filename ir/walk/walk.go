// Package walk visits a module's code and entries, and lets the visitor replace
// what it sees. It never recurses, however deep the code nests.
//
// The order is post-order. Operands precede their instruction, as they do in the
// code, and a construct (a block, loop, if, try or try_table) is visited once,
// after its bodies:
//
//	A if B else C end D    is visited as    A B C if D
package walk

import (
	"fmt"

	"wasm-outline/ir"
	"wasm-outline/ir/validate"
)

// A Walker holds the callbacks of a walk, each of which may be nil. It keeps
// scratch space between walks, so each goroutine needs its own.
type Walker struct {
	// Env makes the walk typed: function bodies are checked as they are walked,
	// and the cursor knows their operands and expressions.
	Env *validate.Env

	// Instr visits each instruction and construct that On has no callback for.
	Instr func(*Cursor)
	// Edge visits, as the walk passes them, the instructions that open, divide
	// and close constructs, and the final end.
	Edge func(*Cursor)
	// Cut makes this the linear-execution walker. It follows the visit of each
	// instruction or edge at which straight-line execution ends: control may
	// leave there, or arrive from elsewhere. In a try, that is so of a call.
	// Traps and exceptions that leave the function do not count.
	Cut func(*Cursor)

	// These visit a module's entries, each after the code that it holds.
	Type   func(index uint32, t *ir.Type)
	Import func(index uint32, i *ir.Import)
	Table  func(index uint32, t *ir.Table)
	Memory func(index uint32, m *ir.Memory)
	Tag    func(index uint32, t *ir.Tag)
	Global func(index uint32, g *ir.Global)
	Export func(index uint32, e *ir.Export)
	Start  func(function *uint32)
	Elem   func(index uint32, e *ir.Elem)
	Func   func(index uint32, f *ir.Func)
	Data   func(index uint32, d *ir.Data)

	byOp    *[ir.NumOpcodes]func(*Cursor)
	checker *validate.Checker
	cursor  Cursor
}

// On makes visit the callback for some kinds of instruction or construct.
func (w *Walker) On(visit func(*Cursor), ops ...ir.Opcode) {
	if w.byOp == nil {
		w.byOp = new([ir.NumOpcodes]func(*Cursor))
	}
	for _, op := range ops {
		w.byOp[op] = visit
	}
}

// WalkModule visits all of m, initialisers included, in the order of its
// sections. Only a typed walk can fail.
func (w *Walker) WalkModule(m *ir.Module) error {
	each(m.Types, nil, w.Type)
	each(m.Imports, nil, w.Import)
	each(m.Tables, func(t *ir.Table) { w.WalkCode(&t.Init) }, w.Table)
	each(m.Memories, nil, w.Memory)
	each(m.Tags, nil, w.Tag)
	each(m.Globals, func(g *ir.Global) { w.WalkCode(&g.Init) }, w.Global)
	each(m.Exports, nil, w.Export)
	if m.Start != nil && w.Start != nil {
		w.Start(m.Start)
	}
	each(m.Elems, func(e *ir.Elem) {
		w.WalkCode(&e.Offset)
		each(e.Exprs, w.WalkCode, nil)
	}, w.Elem)
	for i := range m.Funcs {
		if err := w.WalkFunc(m, uint32(i)); err != nil {
			return err
		}
	}
	each(m.Datas, func(d *ir.Data) { w.WalkCode(&d.Offset) }, w.Data)
	return nil
}

func each[T any](entries []T, code func(*T), visit func(uint32, *T)) {
	for i := range entries {
		if code != nil {
			code(&entries[i])
		}
		if visit != nil {
			visit(uint32(i), &entries[i])
		}
	}
}

// WalkFunc visits a function's code, if it has any, and then the function. If a
// typed walk finds the code invalid, it leaves it as it was.
func (w *Walker) WalkFunc(m *ir.Module, index uint32) error {
	f := &m.Funcs[index]
	var checker *validate.Checker
	if w.Env != nil {
		if w.checker == nil || w.cursor.env != w.Env {
			w.checker, w.cursor.env = w.Env.NewChecker(), w.Env
		}
		checker = w.checker
		checker.BeginFunc(f)
	}
	if err := w.walk(f, &f.Code, checker); err != nil {
		return fmt.Errorf("function %d: %w", index, err)
	}
	if w.Func != nil {
		w.Func(index, f)
	}
	return nil
}

// WalkCode visits well-nested code, such as an initialiser, without types.
func (w *Walker) WalkCode(code *ir.Code) {
	_ = w.walk(nil, code, nil) // only a checker fails
}

func (w *Walker) walk(f *ir.Func, code *ir.Code, checker *validate.Checker) error {
	c := &w.cursor
	c.begin(f, code, checker)
	for i, in := range code.Instrs {
		if err := c.advance(i, in); err != nil {
			return err
		}
		if !in.Op.Has(ir.EffectStructure) {
			w.visit(c)
		} else if w.Edge != nil {
			w.Edge(c)
		}
		if w.Cut != nil && c.cuts(in.Op) {
			w.Cut(c)
		}
		if c.nest(in) {
			w.visit(c)
		}
	}
	if c.changed {
		code.Instrs = append(code.Instrs[:0:0], c.out...)
	}
	return nil
}

func (w *Walker) visit(c *Cursor) {
	if w.byOp != nil && w.byOp[c.Instr.Op] != nil {
		w.byOp[c.Instr.Op](c)
	} else if w.Instr != nil {
		w.Instr(c)
	}
}
