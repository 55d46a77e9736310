package ir

// Arity returns how many values an instruction takes from the stack and leaves
// there. It is not for branches, return and the instructions that give code its
// shape, whose numbers depend on where they stand.
func (m *Module) Arity(in Instr) (operands, results int) {
	info := in.Op.Info()
	switch {
	case info.Fixed:
		return len(info.In), len(info.Out)
	case in.Op.IsDirectCall():
		t := m.FuncType(in.Index())
		return len(t.Params), len(t.Results)
	case in.Op.Has(EffectCall):
		t := &m.Types[in.Index()]
		return len(t.Params) + 1, len(t.Results)
	case in.Op == OpThrow:
		return len(m.TagParams(in.Index())), 0
	case in.Op == OpStructNew:
		return len(m.Types[in.Index()].Fields), 1
	case in.Op == OpArrayNewFixed:
		return int(in.Index2()), 1
	}
	return int(info.pops), int(info.pushes)
}
