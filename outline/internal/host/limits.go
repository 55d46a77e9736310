package host

import (
	"fmt"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// Limits holds the most that a host allows of each thing, with 0 for no limit.
// Measure uses the same form for how much of each a module has.
type Limits struct {
	Funcs        int // imported and defined
	DefinedFuncs int
	Types        int
	Globals      int // imported and defined

	Params      int // of any one function type, used or not
	Results     int // likewise
	TotalParams int // summed over the defined functions

	Locals      int // that any one function declares, without its parameters
	TotalLocals int // those, summed

	Blocks      int // block, loop and if instructions in any one function
	TotalBlocks int // those, summed

	BodyBytes  int // of any one function, with its declarations and without its size
	BodyInstrs int // of any one function
	// Complexity is the Internet Computer's weighted count of one function's
	// instructions. A call weighs 50, so outlining can raise it.
	Complexity int
}

// A count is one field of a Limits, with what it counts in words.
type count struct {
	value *int
	what  string
}

func (l *Limits) counts() []count {
	return []count{
		{&l.Funcs, "functions and imported functions"},
		{&l.DefinedFuncs, "functions"},
		{&l.Types, "types"},
		{&l.Globals, "globals"},
		{&l.Params, "parameters of one function"},
		{&l.Results, "results of one function"},
		{&l.TotalParams, "parameters in all"},
		{&l.Locals, "locals in one function"},
		{&l.TotalLocals, "locals in all"},
		{&l.Blocks, "blocks in one function"},
		{&l.TotalBlocks, "blocks in all"},
		{&l.BodyBytes, "bytes in one function"},
		{&l.BodyInstrs, "instructions in one function"},
		{&l.Complexity, "points of complexity in one function"},
	}
}

// KeptBy returns those of the limits that a module with this usage is within.
// Given an input's usage, they are the limits that its output must keep.
func (l Limits) KeptBy(usage Limits) Limits {
	used := usage.counts()
	for i, limit := range l.counts() {
		if *used[i].value > *limit.value {
			*limit.value = 0
		}
	}
	return l
}

// Check returns an error that names the first limit which usage is past, if any.
func (l Limits) Check(usage Limits) error {
	used := usage.counts()
	for i, limit := range l.counts() {
		if *limit.value > 0 && *used[i].value > *limit.value {
			return fmt.Errorf("%d %s, where the limit is %d", *used[i].value, limit.what, *limit.value)
		}
	}
	return nil
}

// Measure returns how much m has of each thing that hosts limit. It needs a valid
// module with its code decoded.
func Measure(m *ir.Module) Limits {
	usage := Limits{Funcs: len(m.Funcs), Types: len(m.Types), Globals: len(m.Globals)}
	for i := range m.Types {
		usage.Params = max(usage.Params, len(m.Types[i].Params))
		usage.Results = max(usage.Results, len(m.Types[i].Results))
	}
	for i := m.NumImported(ir.ExternFunc); i < len(m.Funcs); i++ {
		f := MeasureFunc(m, uint32(i))
		usage.DefinedFuncs++
		usage.TotalParams += len(m.FuncType(uint32(i)).Params)
		usage.TotalLocals += f.Locals
		usage.TotalBlocks += f.Blocks
		usage.Locals = max(usage.Locals, f.Locals)
		usage.Blocks = max(usage.Blocks, f.Blocks)
		usage.BodyBytes = max(usage.BodyBytes, f.BodyBytes)
		usage.BodyInstrs = max(usage.BodyInstrs, f.BodyInstrs)
		usage.Complexity = max(usage.Complexity, f.Complexity)
	}
	return usage
}

// MeasureFunc fills in only the counts that are of any one function's code.
func MeasureFunc(m *ir.Module, index uint32) Limits {
	f := &m.Funcs[index]
	usage := Limits{
		Locals:     m.NumLocals(f) - len(m.Types[f.Type].Params),
		BodyBytes:  len(binary.AppendBody(nil, f)),
		BodyInstrs: len(f.Instrs),
	}
	for _, in := range f.Instrs {
		if in.Op.Opens() {
			usage.Blocks++
		}
		usage.Complexity += complexityOf(in.Op)
	}
	return usage
}

// The Internet Computer's weights for the complexity of a function. It gives 2 to
// 5 to some numeric instructions, which count as plain here: they only move.
const (
	controlComplexity = 50
	loadComplexity    = 3
	accessComplexity  = 2 // a store, or a read of a global
	plainComplexity   = 1
)

func complexityOf(op ir.Opcode) int {
	switch {
	case op.Has(ir.EffectOpens | ir.EffectBranch | ir.EffectCall):
		return controlComplexity
	case op.Info().Imm == ir.ImmMem && !op.Has(ir.EffectWrite):
		return loadComplexity
	case op.Info().Imm == ir.ImmMem || op == ir.OpGlobalGet:
		return accessComplexity
	}
	return plainComplexity
}
