package ir_test

import (
	"fmt"

	"wasm-outline/ir"
)

// A body is flat, and Links gives it its shape.
func Example() {
	m := &ir.Module{}
	m.Funcs = append(m.Funcs, ir.Func{
		Type: m.AddFuncType([]ir.ValType{ir.I32}, nil),
		Code: ir.Code{Instrs: []ir.Instr{
			ir.New(ir.OpLocalGet, 0),
			{Op: ir.OpIf},
			{Op: ir.OpUnreachable},
			{Op: ir.OpElse},
			{Op: ir.OpNop},
			{Op: ir.OpEnd},
			{Op: ir.OpEnd},
		}},
	})
	f := &m.Funcs[0]
	links := f.Links(nil)
	for i, in := range f.Instrs {
		if in.Op.Has(ir.EffectOpens) {
			fmt.Println("the", in.Op, "at", i, "ends at", ir.End(links, int32(i)))
		}
	}
	// Output: the if at 1 ends at 5
}
