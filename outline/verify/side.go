package verify

// One of the two instances, with its stubs for imports.

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"hash/fnv"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

const (
	maxInitialBytes = 4 << 30  // of memories and tables, as declared
	growthBytes     = 64 << 20 // how much more they may take
	heapBytes       = 64 << 20
	importedBytes   = 1 << 20 // an imported memory has at least these, if it may
	fuelPerImport   = 64      // a call may make one import call for so much fuel
	watchedImports  = 16      // so many import calls of one call note the state
)

type side struct {
	*module
	store *interp.Store
	inst  *interp.Instance

	visible     []uint32 // this side of pairing.visible
	sharedTypes int      // so many types and tags are the same in both modules
	sharedTags  int
	watched     []place                      // the memories and globals that an import could look at
	hostFuncs   map[ir.HeapType]*interp.Func // made for references, by type
	which       int                          // 0 or 1, for a place's index

	// Of the call under way.
	answers    source
	mayThrow   bool
	imports    []importCall
	maxImports int
	drawn      int
	work       int64
}

type importCall struct {
	name         string
	args, answer []interp.Value
	threw        bool
	state        uint64 // a digest of what the host could see
}

// An outcome is how a call ended on one side.
type outcome struct {
	args, results []interp.Value
	err           error
	imports       []importCall
	fuel          int64
}

func (o *outcome) finished() bool { return !errors.As(o.err, new(interp.Exhaustion)) }

func (o *outcome) trapped() bool { return errors.As(o.err, new(interp.Trap)) }

func newSide(p *pairing, which int) (*side, error) {
	s := &side{module: [2]*module{p.a, p.b}[which], which: which, hostFuncs: map[ir.HeapType]*interp.Func{}}
	for _, fg := range p.visible {
		s.visible = append(s.visible, fg[which])
	}
	if p.outlined {
		s.sharedTypes, s.sharedTags = len(p.a.Types), len(p.a.Tags)
	}
	for _, at := range p.places {
		if at.kind == ir.ExternMemory || at.kind == ir.ExternGlobal && s.Globals[at.index[which]].Mutable {
			s.watched = append(s.watched, at)
		}
	}
	// One limit for both, so that memory.grow fails alike.
	memory := max(p.a.initialBytes(), p.b.initialBytes()) + growthBytes
	s.store = interp.NewStore(interp.Limits{Memory: memory, Heap: heapBytes})
	if which == 1 {
		s.store.TrackBlocks()
	}
	var err error
	s.inst, err = s.store.Load(s.Module, s.file)
	return s, err
}

func (m *module) initialBytes() (total uint64) {
	for _, mem := range m.Memories {
		total += max(min(mem.Min, maxInitialBytes)*mem.PageSize(), importedBytes)
	}
	for _, t := range m.Tables {
		total += min(t.Min, growthBytes) * 8
	}
	return min(total, maxInitialBytes)
}

// link instantiates the module, but for its start function. An import that
// cannot be stubbed gives a link error.
func (s *side) link(ctx context.Context, seed uint64) error {
	offsets := set.New[uint32](0) // the globals that place segments
	for _, e := range s.Elems {
		insertGlobals(offsets, &e.Offset)
	}
	for _, d := range s.Datas {
		insertGlobals(offsets, &d.Offset)
	}
	return s.inst.Link(ctx, func(imp ir.Import) interp.Extern {
		hash := fnv.New64a()
		hash.Write([]byte(importName(imp)))
		from := source{mix: mix{zeros: 2, small: 14}}
		from.Seed(seed, hash.Sum64())
		if imp.Kind == ir.ExternGlobal && offsets.Contains(imp.Index) {
			from.mix = mix{zeros: 16}
		}
		stub, err := s.stub(imp, &from)
		if err != nil {
			return nil
		}
		return stub
	})
}

func insertGlobals(globals *set.Set[uint32], code *ir.Code) {
	for _, in := range code.Instrs {
		if in.Op == ir.OpGlobalGet {
			globals.Insert(in.Index())
		}
	}
}

func (s *side) stub(imp ir.Import, from *source) (interp.Extern, error) {
	s.drawn = 0
	switch imp.Kind {
	case ir.ExternFunc:
		return s.inst.NewFunc(s.Funcs[imp.Index].Type, s.answerer(importName(imp), s.FuncType(imp.Index).Results)), nil
	case ir.ExternTag:
		return s.inst.NewTag(s.Tags[imp.Index].Type), nil
	case ir.ExternMemory:
		t := s.Memories[imp.Index]
		if t.Min = max(t.Min, importedBytes/t.PageSize()); t.HasMax {
			t.Min = min(t.Min, t.Max)
		}
		return s.store.NewMemory(t)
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
	// The name that the tool conventions give to the top of a shared library's stack.
	if imp.Name == "__stack_pointer" && (g.Type == ir.I32 || g.Type == ir.I64) {
		v.Bits = importedBytes / 2
	}
	return s.store.NewGlobal(s.inst.Canonical(g.Type), g.Mutable, v), nil
}

func (s *side) answerer(name string, results []ir.ValType) interp.HostFunc {
	return func(_ context.Context, args []interp.Value) ([]interp.Value, error) {
		return s.answer(name, args, results)
	}
}

// answer stands for every function of the host.
func (s *side) answer(name string, args []interp.Value, results []ir.ValType) ([]interp.Value, error) {
	if len(s.imports) >= s.maxImports {
		return nil, interp.ErrFuel
	}
	call := importCall{name: name, args: args, threw: s.mayThrow && s.answers.below(4) == 0}
	if len(s.imports) < watchedImports {
		call.state = s.digest()
	}
	var tag *interp.Tag
	if call.threw {
		if i := s.answers.below(s.sharedTags + 1); i < s.sharedTags {
			tag, results = s.inst.Tags[i], s.Types[s.Tags[i].Type].Params
		} else {
			tag, results = s.store.NewTag(nil), nil
		}
	}
	var err error
	s.drawn, s.work = 0, s.work+fuelPerImport
	call.answer, err = s.values(&s.answers, results, objectDepth)
	if s.imports = append(s.imports, call); err == nil && call.threw {
		err = &interp.Exception{Tag: tag, Values: call.answer}
	}
	return call.answer, err
}

// digest sums up how the watched memories and globals differ from the checkpoint.
// A chunk that was written back as it was adds nothing.
func (s *side) digest() (sum uint64) {
	const odd = 0x9e3779b97f4a7c15
	for _, at := range s.watched {
		if sum *= odd; at.kind == ir.ExternGlobal {
			if v := s.inst.Globals[at.index[s.which]].Get(); !v.Type.IsRef() {
				sum += v.Bits + v.High*odd
			}
			continue
		}
		mem := s.inst.Memories[at.index[s.which]]
		sum += mem.Pages()
		for address, old := range mem.Changed() {
			if now := chunkAt(mem, address); !bytes.Equal(now, old[:len(now)]) {
				sum += (uint64(crc32.ChecksumIEEE(now)) + 1) * (address*odd + 1)
			}
			s.work += chunkWork
		}
	}
	s.work += int64(len(s.watched))
	return sum
}

func chunkAt(mem *interp.Memory, address uint64) []byte {
	rest := mem.Bytes()[address:]
	return rest[:min(len(rest), interp.ChunkSize)]
}

func (s *side) call(ctx context.Context, index uint32, step step, mayThrow bool, fuel int64) (o outcome) {
	s.drawn, s.imports, s.answers, s.mayThrow = 0, nil, step.answers, mayThrow
	s.maxImports = int(min(fuel/fuelPerImport, 1<<16))
	o.args = make([]interp.Value, len(step.args))
	for i, from := range step.args {
		if o.args[i], o.err = s.value(&from, s.FuncType(index).Params[i], objectDepth); o.err != nil {
			return o
		}
	}
	s.store.SetFuel(fuel)
	o.results, o.err = s.inst.Funcs[index].Call(ctx, o.args...)
	o.imports, o.fuel = s.imports, s.store.FuelUsed()
	s.work += o.fuel
	return o
}

// findArena returns the last place in the first memory that holds only zeros,
// which is seldom in use, or else the memory's end. It also makes a buffer of its size.
func (s *side) findArena() (address uint64, buffer []byte) {
	data := s.inst.Memories[0].Bytes()
	buffer = make([]byte, min(len(data), arenaBytes))
	// Some space is left above, for code that runs on past the arena.
	for at := (len(data) - 4*arenaBytes) &^ (interp.ChunkSize - 1); at >= 0; at -= interp.ChunkSize {
		if isZero(data[at : at+arenaBytes]) {
			return uint64(at), buffer
		}
	}
	return uint64(len(data)-len(buffer)) &^ 7, buffer
}
