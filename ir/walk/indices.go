package walk

import "wasm-outline/ir"

// FuncIndices visits every place in m that names a function, and stores there
// what visit returns.
func FuncIndices(m *ir.Module, visit func(index uint32) uint32) {
	inCode := func(code *ir.Code) {
		for i := range code.Instrs {
			if in := &code.Instrs[i]; in.Op.NamesFunc() {
				in.Imm = uint64(visit(in.Index()))
			}
		}
	}
	for i := range m.Funcs {
		inCode(&m.Funcs[i].Code)
	}
	for code := range m.Initializers() {
		inCode(code)
	}
	for _, e := range m.Elems {
		for i, f := range e.Funcs {
			e.Funcs[i] = visit(f)
		}
	}
	for i, e := range m.Exports {
		if e.Kind == ir.ExternFunc {
			m.Exports[i].Index = visit(e.Index)
		}
	}
	if m.Start != nil {
		*m.Start = visit(*m.Start)
	}
}
