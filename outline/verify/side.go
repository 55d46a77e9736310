package verify

// One of the two instances.

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

const (
	growthBytes = 64 << 20 // how much more than at first the memories and tables may take
	heapBytes   = 64 << 20
	refBytes    = 8 // of an element of a table
)

type side struct {
	*module
	which int // 0 or 1, for a place's index
	store *interp.Store
	inst  *interp.Instance
	work  int64

	// The same on both sides, so that both get the same imports.
	placesSegment    *set.Set[string] // the imported globals that say where a segment goes
	firstMemoryBytes uint64
	sharedTypes      int // so many types and tags are the same in both modules
	sharedTags       int

	visible   []uint32                     // this side of modulePair.visible
	hostFuncs map[ir.HeapType]*interp.Func // made for references, by type

	// What an import could look at. Each has a weight in the digest that is the same on both sides.
	hostMemories []*interp.Memory
	hostGlobals  map[*interp.Global]uint64
	baseDigest   uint64 // of the checkpoint, where that differs between the sides

	callState
}

// A callState is of the call under way.
type callState struct {
	answers                  source
	mayThrow                 bool
	imports                  []importCall
	maxImports, importValues int
	drawn                    int    // fields of objects
	passedChange             bool   // a watchpoint was reached
	effectsAtChange          uint64 // up to then
}

// An ending is how a call ended.
type ending uint8

const (
	returned ending = iota
	threw
	trapped
	exhausted // it reached a limit
	failed    // the comparison cannot go on
)

func endingOf(err error) ending {
	switch err.(type) { //nolint:errorlint // The interpreter wraps none of these.
	case nil:
		return returned
	case interp.Trap:
		return trapped
	case interp.Exhaustion:
		return exhausted
	case *interp.Exception:
		return threw
	}
	return failed
}

// An outcome is what a call did on one side.
type outcome struct {
	ending            ending
	args, results     []interp.Value
	err               error
	imports           []importCall
	fuel              int64
	effectAfterChange bool
	enteredBefore     int // functions, by earlier calls of the trial
}

func (o *outcome) finished() bool { return o.ending != exhausted }

func newSide(p *modulePair, which int) (*side, error) {
	s := &side{
		module: [2]*module{p.a, p.b}[which], which: which, hostFuncs: map[ir.HeapType]*interp.Func{},
		placesSegment: set.New[string](0),
	}
	s.visible = slice.Map(p.visible, func(fg funcPair) uint32 { return fg[which] })
	if p.outlined {
		s.sharedTypes, s.sharedTags = len(p.a.Types), len(p.a.Tags)
	}
	var bytes uint64
	for _, m := range [2]*module{p.a, p.b} {
		s.placesSegment.InsertSlice(m.segmentImports())
		if m.initialBytes() > ir.MaxStoreBytes {
			return nil, fmt.Errorf("%s cannot be run: its memories and tables begin larger than the limit of %d bytes",
				m.name, ir.MaxStoreBytes)
		}
		bytes = max(bytes, m.initialBytes()) // one limit for both, so that memory.grow fails alike
	}
	if len(p.a.Memories) > 0 {
		first := p.a.memoryType(0)
		s.firstMemoryBytes = first.Min * first.PageSize()
	}
	s.store = interp.NewStore(interp.Limits{Memory: bytes + growthBytes, Heap: heapBytes})
	var err error
	s.inst, err = s.store.Load(s.Module, s.File)
	return s, err
}

// initialBytes returns the size of m's memories and tables, or more than the limit.
func (m *module) initialBytes() (total uint64) {
	const tooMany = ir.MaxStoreBytes + 1
	for i := range uint32(len(m.Memories)) {
		mem := m.memoryType(i)
		total += min(mem.Min, tooMany) * mem.PageSize()
	}
	for _, t := range m.Tables {
		total += min(t.Min, tooMany) * refBytes
	}
	return total
}

// observe follows link. It notes what the host can see of an instance.
func (s *side) observe(places []place) {
	s.hostGlobals = map[*interp.Global]uint64{}
	for i, at := range places {
		switch index := at.Index[s.which]; at.Kind {
		case ir.ExternMemory:
			s.hostMemories = append(s.hostMemories, s.inst.Memories[index])
		case ir.ExternGlobal:
			if !s.Globals[index].Type.IsRef() {
				s.hostGlobals[s.inst.Globals[index]] += uint64(2*i+1) * oddMultiplier
			}
		}
	}
}

// watch sets the watchpoints at the changes, and has blocks tracked.
func (s *side) watch(c *changes) {
	s.store.TrackBlocks()
	for f, changed := range c.in {
		if changed {
			s.inst.Funcs[f].Watch(c.first[f])
		}
	}
	s.store.OnWatch(func() {
		if !s.passedChange {
			s.passedChange, s.effectsAtChange = true, s.effects()
		}
	})
}

// effects returns a number that grows with each import call and each write to memory.
func (s *side) effects() uint64 {
	return uint64(len(s.imports)) + slice.Sum(s.inst.Memories, (*interp.Memory).Writes)
}

const oddMultiplier = 0x9e3779b97f4a7c15

// digest sums up the memories and globals that the host can see. It is a sum over
// their parts, so only those that changed since the checkpoint need a look.
func (s *side) digest() uint64 {
	sum := s.baseDigest
	for g, old := range s.store.ChangedGlobals() {
		sum += s.hostGlobals[g] * (globalDigest(g.Get()) - globalDigest(old))
		s.work += valueWork
	}
	for i, mem := range s.hostMemories {
		part := mem.Pages()
		for address, old := range mem.Changed() {
			if now := chunkAt(mem, address); !bytes.Equal(now, old[:len(now)]) {
				part += chunkDigest(address, now) - chunkDigest(address, old[:len(now)])
			}
			s.work += chunkWork
		}
		sum += uint64(2*i+1) * part
	}
	return sum
}

// wholeDigest returns what digest leaves out: the state at the checkpoint, which must be the present one.
func (s *side) wholeDigest() (sum uint64) {
	for g, weight := range s.hostGlobals {
		sum += weight * globalDigest(g.Get())
	}
	for i, mem := range s.hostMemories {
		for address := uint64(0); address < uint64(len(mem.Bytes())); address += interp.ChunkSize {
			sum += uint64(2*i+1) * chunkDigest(address, chunkAt(mem, address))
		}
	}
	return sum
}

func globalDigest(v interp.Value) uint64 { return v.Bits + v.High*oddMultiplier }

// chunkDigest is 0 for zeros, which is what memory that has yet to be grown holds.
func chunkDigest(address uint64, chunk []byte) uint64 {
	if isZero(chunk) {
		return 0
	}
	return (uint64(crc32.ChecksumIEEE(chunk)) + 1) * (address*oddMultiplier + 1)
}

func chunkAt(mem *interp.Memory, address uint64) []byte {
	rest := mem.Bytes()[address:]
	return rest[:min(len(rest), interp.ChunkSize)]
}

// prepare sets the memory and the globals that a plan begins with. A patch that
// reaches past the end of memory is left out on both sides, and nothing else can fail.
func (s *side) prepare(p plan, arena uint64) {
	if p.arena != nil {
		_ = s.inst.Memories[0].Write(arena, p.arena)
		s.work += arenaWork
	}
	var buffer [8]byte
	for _, patch := range p.patches {
		_ = s.inst.Memories[0].Write(patch.address, patch.put(buffer[:]))
	}
	for _, g := range p.globals {
		index := g.index[s.which]
		_ = s.inst.Globals[index].Set(g.from.number(s.Globals[index].Type))
	}
}

func (s *side) call(ctx context.Context, step step, mayThrow bool, fuel int64) outcome {
	s.callState = callState{answers: step.answers, mayThrow: mayThrow, maxImports: int(fuel / fuelPerImport)}
	s.work += callWork
	index := step.target.funcs[s.which]
	o := outcome{args: make([]interp.Value, len(step.args)), enteredBefore: len(s.store.Entered())}
	for i, t := range s.FuncType(index).Params {
		from := step.args[i]
		o.args[i], o.err = s.value(&from, t, objectDepth)
		if o.err != nil {
			o.ending = endingOf(o.err)
			return o
		}
	}
	s.store.SetFuel(fuel)
	o.results, o.err = s.inst.Funcs[index].Call(ctx, o.args...)
	o.ending = endingOf(o.err)
	o.imports, o.fuel = s.imports, s.store.FuelUsed()
	o.effectAfterChange = s.passedChange && s.effects() > s.effectsAtChange
	s.work += min(o.fuel, fuel) // a bulk operation that would take too much is charged, but not done
	return o
}
