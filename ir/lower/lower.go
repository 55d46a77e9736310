// Package lower rewrites code into simpler forms with scratch locals: without
// control-flow inputs, or flat.
//
// Both passes carry values across an edge of control flow in registers: one
// local for each position and type, written just before the edge and read just
// after it. All the edges of a function therefore share them. A register is
// nullable, since a write inside a block does not initialise a local outside it.
package lower

import (
	"fmt"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/build"
	"wasm-outline/ir/validate"
	"wasm-outline/ir/walk"
)

// A rewriter builds a function anew while it walks the old one.
type rewriter struct {
	*build.Builder
	m         *ir.Module
	frames    []frame // the old code's labels, the function's first
	registers map[register]uint32
}

type frame struct {
	op              ir.Opcode // the latest opening or dividing one
	params, results []ir.ValType
	level           int  // the depth of the new code where this label is the innermost
	wrapped         bool // the new code has more constructs here than the old
}

// carries returns the types that a branch to the frame carries.
func (f *frame) carries() []ir.ValType {
	if f.op == ir.OpLoop {
		return f.params
	}
	return f.results
}

type register struct {
	position int
	t        ir.ValType
}

// A pass lowers the functions for which begin reports true, by one step for each instruction.
type pass interface {
	begin(*walk.Walker, *ir.Func) bool
	step(c *walk.Cursor)
}

func (r *rewriter) run(m *ir.Module, p pass) error {
	env, err := validate.Declarations(m)
	if err != nil {
		return err
	}
	r.Builder = build.New(env)
	r.m = m
	r.registers = map[register]uint32{}
	checker := env.NewChecker()
	room := ir.MaxFunctionBytes // instructions that the functions yet to be lowered may have
	for i := range m.Funcs {
		room += ir.MaxLoweringGrowth * len(m.Funcs[i].Instrs)
	}
	w := walk.New(env)
	step := func(c *walk.Cursor) {
		r.Pos = c.Instr.Pos
		if r.Err() == nil && len(r.Code().Instrs) <= room {
			p.step(c)
		}
	}
	for i := m.NumImported(ir.ExternFunc); i < len(m.Funcs); i++ {
		f := &m.Funcs[i]
		if err := checker.Func(uint32(i), f); err != nil {
			return err
		}
		r.BeginFunc(f)
		r.frames = append(r.frames[:0], frame{op: ir.OpBlock, results: m.Types[f.Type].Results, level: 1})
		clear(r.registers)
		if !p.begin(w, f) {
			continue
		}
		if err := w.Func(f, step); err != nil {
			return err
		}
		room -= len(r.Code().Instrs)
		if room < 0 {
			return fmt.Errorf("lowering function %d: the code would grow more than the limit of %d times",
				i, ir.MaxLoweringGrowth)
		}
		if err := r.Finish(f); err != nil {
			return fmt.Errorf("lowering function %d: %w", i, err)
		}
	}
	return nil
}

// targets marks the constructs, by the index of their first instruction, that
// some kinds of instruction name by a label. The function has its final end's index.
func targets(code *ir.Code, by func(ir.Opcode) bool) []bool {
	marks := make([]bool, len(code.Instrs))
	open := []int{len(marks) - 1}
	for i, in := range code.Instrs {
		if (in.Op.Has(ir.EffectBranch) || in.Op == ir.OpTryTable) && by(in.Op) {
			for label := range code.Labels(in) {
				marks[open[len(open)-1-int(label)]] = true
			}
		}
		if in.Op.Opens() {
			open = append(open, i)
		} else if in.Op.Closes() {
			slice.Pop(&open)
		}
	}
	return marks
}

func (r *rewriter) frame(label uint32) *frame { return &r.frames[len(r.frames)-1-int(label)] }

// enter notes that the construct just opened in the new code has f's label.
func (r *rewriter) enter(f frame) {
	f.level = r.Types().Depth()
	r.frames = append(r.frames, f)
}

// leave closes the innermost construct with its end or delegate.
func (r *rewriter) leave(in ir.Instr) {
	slice.Pop(&r.frames)
	if in.Op == ir.OpDelegate {
		r.Index(in.Op, r.label(in.Index())-1)
	} else {
		r.End()
	}
}

// label translates a label of the old code.
func (r *rewriter) label(old uint32) uint32 { return uint32(r.Types().Depth() - r.frame(old).level) }

// relabelled returns an instruction of old, other than a construct's, as one of the new code.
func (r *rewriter) relabelled(old *ir.Code, in ir.Instr) ir.Instr {
	return r.Code().Relabel(r.Code().Adopt(old, in), r.label)
}

// catches returns the clauses of a try_table, with their old labels.
func catches(c *walk.Cursor) []ir.Catch {
	if c.Instr.Op != ir.OpTryTable {
		return nil
	}
	return slices.Collect(c.Code.Catches(c.Instr))
}

func (r *rewriter) register(position int, t ir.ValType) uint32 {
	if t.IsRef() {
		t = ir.Ref(t.Heap(), true)
	}
	local, ok := r.registers[register{position, t}]
	if !ok {
		local = r.Local(t)
		r.registers[register{position, t}] = local
	}
	return local
}

// store moves values from the stack to their registers.
func (r *rewriter) store(types []ir.ValType) {
	for i, t := range slices.Backward(types) {
		r.Index(ir.OpLocalSet, r.register(i, t))
	}
}

// load pushes one register's value.
func (r *rewriter) load(position int, t ir.ValType) {
	r.Index(ir.OpLocalGet, r.register(position, t))
	if !t.Defaultable() {
		r.Op(ir.OpRefAsNonNull)
	}
}
