package verify

// What is read from a module before it runs.

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"wasm-outline/internal/pairing"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// A module is skimmed, so that a large one takes little more memory than its file.
type module struct {
	*pairing.Side
	name             string
	imported         uint32 // functions
	importedMemories uint32
	callees          map[uint32][]uint32 // of each function, each once
	catches          bool                // it has a handler
}

func read(ctx context.Context, file []byte, name string) (*module, error) {
	m := &module{name: name, callees: map[uint32][]uint32{}}
	var mu sync.Mutex
	side, err := pairing.Read(ctx, file, func(index uint32, code []ir.Instr) {
		var callees []uint32
		catches := false
		for _, in := range code {
			switch in.Op {
			case ir.OpCall, ir.OpReturnCall:
				callees = append(callees, in.Index())
			case ir.OpTry, ir.OpTryTable:
				catches = true
			}
		}
		callees = slices.Clone(slice.Distinct(callees))
		mu.Lock()
		defer mu.Unlock()
		m.callees[index], m.catches = callees, m.catches || catches
	})
	if err != nil {
		return nil, err
	}
	m.Side = side
	m.imported, m.importedMemories = uint32(m.NumImported(ir.ExternFunc)), uint32(m.NumImported(ir.ExternMemory))
	return m, nil
}

func (m *module) body(index uint32) []byte {
	f := &m.Funcs[index]
	return m.File[f.Body:f.Span.End]
}

// extends reports whether m has all of old's declarations in their places, as
// an outlined module has. Only then do the inner workings of the two correspond.
func (m *module) extends(old *module) bool {
	sameType := func(a, b ir.Type) bool {
		return a.Kind == b.Kind && slices.Equal(a.Params, b.Params) && slices.Equal(a.Results, b.Results) &&
			slices.Equal(a.Fields, b.Fields)
	}
	sameGlobal := func(a, b ir.Global) bool { return a.Type == b.Type && a.Mutable == b.Mutable }
	return len(m.Funcs) >= len(old.Funcs) && slices.Equal(m.Imports, old.Imports) && slices.Equal(m.Tags, old.Tags) &&
		len(m.Tables) == len(old.Tables) && len(m.Memories) == len(old.Memories) &&
		hasPrefix(m.Types, old.Types, sameType) && hasPrefix(m.Globals, old.Globals, sameGlobal)
}

func hasPrefix[T any](list, prefix []T, same func(a, b T) bool) bool {
	return len(list) >= len(prefix) && slices.EqualFunc(list[:len(prefix)], prefix, same)
}

// initializingGlobals says of each global whether a constant expression reads it.
func (m *module) initializingGlobals() []bool {
	read := make([]bool, len(m.Globals))
	for code := range m.Initializers() {
		markGlobals(read, code)
	}
	return read
}

// segmentImports returns the names of the imported globals that say where segments go.
func (m *module) segmentImports() (names []string) {
	places := make([]bool, len(m.Globals))
	for i := range m.Elems {
		markGlobals(places, &m.Elems[i].Offset)
	}
	for i := range m.Datas {
		markGlobals(places, &m.Datas[i].Offset)
	}
	for i := range slices.Backward(places) {
		if places[i] {
			markGlobals(places, &m.Globals[i].Init) // which reads only earlier ones
		}
	}
	for _, imp := range m.Imports {
		if imp.Kind == ir.ExternGlobal && places[imp.Index] {
			names = append(names, pairing.ImportName(imp))
		}
	}
	return names
}

func markGlobals(read []bool, code *ir.Code) {
	for _, in := range code.Instrs {
		if in.Op == ir.OpGlobalGet {
			read[in.Index()] = true
		}
	}
}

// maxClues bounds the constants, and the types, that are kept of one function.
const maxClues = 128

// The clues in a function are what it is likely to test its input for.
type clues struct {
	constants []uint64
	types     []ir.HeapType // of structs and arrays
}

func (m *module) cluesIn(index uint32) *clues {
	c := new(clues)
	var f ir.Func
	if index < m.imported || binary.DecodeBody(m.File, m.Module, index, &f) != nil {
		return c
	}
	addType := func(h ir.HeapType) {
		if h.IsIndex() && m.Types[h].Kind != ir.FuncKind {
			c.types = append(c.types, h)
		}
	}
	for _, in := range f.Instrs {
		switch in.Op {
		case ir.OpI32Const, ir.OpI64Const:
			c.constants = append(c.constants, in.Imm)
		case ir.OpBrTable:
			for i := range min(len(f.Wide(in)), maxClues) {
				c.constants = append(c.constants, uint64(i))
			}
		case ir.OpRefCast, ir.OpRefCastNull, ir.OpRefTest, ir.OpRefTestNull:
			addType(ir.HeapType(in.Imm))
		case ir.OpBrOnCast, ir.OpBrOnCastFail:
			addType(f.Cast(in).To.Heap())
		}
	}
	c.constants = leastDistinct(append(c.constants, 1))
	c.types = leastDistinct(c.types)
	return c
}

func leastDistinct[T cmp.Ordered](list []T) []T {
	list = slice.Distinct(list)
	return slices.Clone(list[:min(len(list), maxClues)])
}
