package pairing

// What is read of a module to pair its functions.

import (
	"context"
	"slices"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
)

// A Side is one of the two modules. It is skimmed,
// so that a large one takes little more memory than its file.
type Side struct {
	*ir.Module
	File  []byte
	Env   *validate.Env
	marks [][]mark // by function
}

// A mark is an opcode, or namesFunc and the function of a call or a ref.func.
type mark uint32

const namesFunc mark = 1 << 31

func (k mark) function() (uint32, bool) { return uint32(k &^ namesFunc), k&namesFunc != 0 }

// IsMark reports whether outlining keeps the instructions with an opcode in their
// order, and adds none but the calls to helpers. It does add an unreachable after
// a helper that never returns.
func IsMark(op ir.Opcode) bool {
	return op.Has(ir.EffectCall|ir.EffectTrap|ir.EffectThrow) && op != ir.OpUnreachable || op == ir.OpRefFunc
}

// Read validates a core module and finds its marks. It shows each function's code to
// visit, from several goroutines.
func Read(ctx context.Context, file []byte, visit func(index uint32, code []ir.Instr)) (*Side, error) {
	m, err := binary.Skim(file)
	if err != nil {
		return nil, err
	}
	env, err := validate.Declarations(m)
	if err != nil {
		return nil, err
	}
	first := m.NumImported(ir.ExternFunc)
	read := &Side{Module: m, File: file, Env: env, marks: make([][]mark, len(m.Funcs))}
	err = parallel.For(ctx, len(m.Funcs)-first, func() func(int) error {
		var f ir.Func
		var marks []mark
		checker := env.NewChecker()
		return func(i int) error {
			index := uint32(first + i)
			if err := binary.DecodeBody(file, m, index, &f); err != nil {
				return err
			}
			marks = marks[:0]
			for _, in := range f.Instrs {
				if in.Op.NamesFunc() {
					marks = append(marks, namesFunc|mark(in.Index()))
				} else if IsMark(in.Op) {
					marks = append(marks, mark(in.Op))
				}
			}
			read.marks[index] = slices.Clone(marks)
			visit(index, f.Instrs)
			return checker.Func(index, &f)
		}
	})
	return read, err
}

// countSites returns how many instructions name each function.
func (m *Side) countSites() []int32 {
	sites := make([]int32, len(m.Funcs))
	for _, marks := range m.marks {
		for _, k := range marks {
			if index, ok := k.function(); ok {
				sites[index]++
			}
		}
	}
	return sites
}

// stored lists the functions that segments and initialisers name, in order.
func (m *Side) stored() (funcs []uint32) {
	for _, e := range m.Elems {
		funcs = append(funcs, e.Funcs...)
	}
	for code := range m.Initializers() {
		for _, in := range code.Instrs {
			if in.Op == ir.OpRefFunc {
				funcs = append(funcs, in.Index())
			}
		}
	}
	return funcs
}
