package verify

// What stands for the host: made-up imports.

import (
	"context"
	"hash/fnv"

	"wasm-outline/internal/pairing"
	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

const (
	importedBytes = 1 << 20 // an imported memory has at least these, if it may

	// A call may make one import call for so much fuel, and pass at most
	// maxImportValues in all, where an import call itself counts as importCallValues.
	fuelPerImport    = 64
	maxImportValues  = 1 << 20
	importCallValues = 16

	digestedImports = 16 // so many import calls of one call note the state
	throwsOneIn     = 4  // of the import calls, in a plan where they may
)

type importCall struct {
	name         string
	args, answer []interp.Value
	threw        bool
	state        uint64 // a digest of what the host could see
}

// link instantiates the module, but for its start function. An import that
// cannot be stubbed gives a link error.
func (s *side) link(ctx context.Context, seed uint64) error {
	return s.inst.Link(ctx, func(imp ir.Import) interp.Extern {
		hash := fnv.New64a()
		hash.Write([]byte(pairing.ImportName(imp)))
		from := source{mix: mostlySmall}
		from.Seed(seed, hash.Sum64())
		stub, err := s.stub(imp, &from)
		if err != nil {
			return nil
		}
		return stub
	})
}

func (s *side) stub(imp ir.Import, from *source) (interp.Extern, error) {
	s.drawn = 0
	switch imp.Kind {
	case ir.ExternFunc:
		answerer := s.answerer(pairing.ImportName(imp), s.FuncType(imp.Index).Results)
		return s.inst.NewFunc(s.Funcs[imp.Index].Type, answerer), nil
	case ir.ExternTag:
		return s.inst.NewTag(s.Tags[imp.Index].Type), nil
	case ir.ExternMemory:
		return s.store.NewMemory(s.memoryType(imp.Index))
	case ir.ExternTable:
		t := &s.Tables[imp.Index]
		init, err := s.value(from, t.Elem, 0)
		if err != nil {
			return nil, err
		}
		return s.store.NewTable(t.Limits, s.inst.Canonical(t.Elem), init)
	}
	g := &s.Globals[imp.Index]
	v, err := s.value(from, g.Type, objectDepth)
	if err != nil {
		return nil, err
	}
	if g.Type == ir.I32 || g.Type == ir.I64 {
		v.Bits = s.integerImport(imp, from, v.Bits)
	}
	return s.store.NewGlobal(s.inst.Canonical(g.Type), g.Mutable, v), nil
}

// memoryType returns the type with which a memory is made.
func (m *module) memoryType(index uint32) ir.Memory {
	t := m.Memories[index]
	if index < m.importedMemories {
		t.Min = max(t.Min, importedBytes/t.PageSize())
	}
	if t.HasMax {
		t.Min = min(t.Min, t.Max)
	}
	return t
}

// integerImport returns the first value of an imported global. Whatever its name,
// it is most often an address: of a stack, of data or of a library's place. One in
// the middle of memory leaves room in both directions. Plans try other values.
func (s *side) integerImport(imp ir.Import, from *source, small uint64) uint64 {
	const stackAlignment, spread = 16, 8
	if s.placesSegment.Contains(pairing.ImportName(imp)) {
		return 0
	}
	if s.firstMemoryBytes < spread*stackAlignment {
		return small
	}
	address := s.firstMemoryBytes/2 + from.Uint64()%(s.firstMemoryBytes/spread)
	return address &^ (stackAlignment - 1)
}

func (s *side) answerer(name string, results []ir.ValType) interp.HostFunc {
	return func(_ context.Context, args []interp.Value) ([]interp.Value, error) {
		return s.answer(name, args, results)
	}
}

// answer stands for every function of the host.
func (s *side) answer(name string, args []interp.Value, results []ir.ValType) ([]interp.Value, error) {
	s.importValues += importCallValues + len(args) + len(results)
	if len(s.imports) >= s.maxImports || s.importValues > maxImportValues {
		return nil, interp.ErrFuel
	}
	call := importCall{name: name, args: args, threw: s.mayThrow && s.answers.below(throwsOneIn) == 0}
	if len(s.imports) < digestedImports {
		call.state = s.digest()
	}
	var tag *interp.Tag
	if call.threw {
		if i := s.answers.below(s.sharedTags + 1); i < s.sharedTags {
			tag, results = s.inst.Tags[i], s.TagParams(uint32(i))
		} else {
			tag, results = s.store.NewTag(nil), nil
		}
	}
	s.drawn = 0
	s.work += fuelPerImport + valueWork*int64(len(args))
	var err error
	call.answer, err = s.values(&s.answers, results, objectDepth)
	s.imports = append(s.imports, call)
	if err == nil && call.threw {
		err = &interp.Exception{Tag: tag, Values: call.answer}
	}
	return call.answer, err
}
