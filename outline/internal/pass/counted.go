package pass

// Imports that count frames.
//
// Emscripten's emscripten_return_address(n) tells its caller the address of the call n
// frames further up, and emscripten_stack_snapshot() records them all. A helper around one
// of those calls would add a frame, and give all its sites one address.

import (
	"slices"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/callgraph"
	"wasm-outline/ir"
)

// countedCalls are those whose frames or addresses such an import may see.
type countedCalls struct {
	callees *set.Set[uint32]
	types   *set.Set[uint32] // of indirect calls
}

func (c *countedCalls) has(call ir.Instr) bool {
	if call.Op.Info().Imm == ir.ImmFunc {
		return c.callees.Contains(call.Index())
	}
	return c.types.Contains(call.Index())
}

const (
	// highestLevel bounds what a minified import is taken to be asked for.
	highestLevel = 7
	// allLevels is as far up as any stack is followed.
	allLevels = 64
	// minifiedLength is the most letters in a name that Emscripten has minified.
	minifiedLength = 2
)

// A frameCounter is an import that counts frames, or may.
type frameCounter struct {
	takesLevel bool
	certain    bool // it is known by name, and not only by its shape
}

func frameCounters(m *ir.Module) map[uint32]frameCounter {
	counters := map[uint32]frameCounter{}
	for _, imp := range m.Imports {
		if imp.Kind != ir.ExternFunc {
			continue
		}
		t := m.FuncType(imp.Index)
		givesAddress := len(t.Results) == 1 && (t.Results[0] == ir.I32 || t.Results[0] == ir.I64)
		takesLevel := slices.Equal(t.Params, []ir.ValType{ir.I32})
		switch {
		case imp.Name == "emscripten_return_address" || imp.Name == "emscripten_stack_snapshot":
			counters[imp.Index] = frameCounter{takesLevel: takesLevel, certain: true}
		case len(imp.Name) <= minifiedLength && givesAddress && (takesLevel || len(t.Params) == 0):
			counters[imp.Index] = frameCounter{takesLevel: takesLevel}
		}
	}
	return counters
}

// levels returns how many calls above the caller's frame a call of c may see, given
// the instruction before it.
func (c frameCounter) levels(before ir.Instr) int {
	switch constant := c.takesLevel && before.Op == ir.OpI32Const; {
	case constant && (c.certain || before.Index() <= highestLevel):
		return int(min(before.Index(), allLevels-1)) + 1
	case c.certain:
		return allLevels
	case !c.takesLevel:
		return 2 // a sanitizer's hook, and the code that it checks
	}
	return 0
}

func findCountedCalls(m *ir.Module, graph func() *callgraph.Graph) *countedCalls {
	c := &countedCalls{callees: set.New[uint32](0), types: set.New[uint32](0)}
	counters := frameCounters(m)
	if len(counters) == 0 {
		return c
	}
	for index, counter := range counters {
		if counter.certain {
			c.callees.Insert(index)
		}
	}
	// By function: how many calls above its frame are seen.
	levels := make([]int, len(m.Funcs))
	for f := range m.Funcs {
		var before ir.Instr
		for _, in := range m.Funcs[f].Instrs {
			if in.Op == ir.OpCall || in.Op == ir.OpReturnCall {
				if counter, ok := counters[in.Index()]; ok && counter.levels(before) > 0 {
					levels[f] = max(levels[f], counter.levels(before))
					c.callees.Insert(in.Index())
				}
			}
			before = in
		}
	}
	if slices.Max(levels) > 0 {
		c.addCallers(m, graph(), levels)
	}
	return c
}

// addCallers carries the levels up the call graph, and adds each call on the way.
func (c *countedCalls) addCallers(m *ir.Module, graph *callgraph.Graph, levels []int) {
	signatures := callgraph.Signatures(m)
	bySignature := make([]int, len(m.Types))
	for changed := true; changed; {
		changed = false
		for f := range uint32(len(m.Funcs)) {
			if s := signatures[m.Funcs[f].Type]; graph.AddressTaken(f) {
				bySignature[s] = max(bySignature[s], levels[f])
			}
		}
		for _, f := range graph.BottomUp() {
			old := levels[f]
			callees, indirect := graph.Callees(f)
			for _, callee := range callees {
				levels[f] = max(levels[f], levels[callee]-1)
			}
			for _, s := range indirect {
				levels[f] = max(levels[f], bySignature[s]-1)
			}
			changed = changed || levels[f] != old
		}
	}
	for f, n := range levels {
		if n > 0 {
			c.callees.Insert(uint32(f))
		}
	}
	for t, s := range signatures {
		if bySignature[s] > 0 {
			c.types.Insert(uint32(t))
		}
	}
}
