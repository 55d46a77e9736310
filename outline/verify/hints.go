package verify

// From the trace of a good plan to the variations on it that are most likely to
// get further. An operand that equals an argument, or a word that was loaded, is
// taken to be that input. To give the input the value that the instruction wants
// then turns a comparison round, or mends the access that trapped. Fuzzers call
// this input-to-state correspondence.

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

const (
	maxTraceFuel = 20_000 // for one call
	// These bound what is kept of one trace. The last count most.
	maxReads = 48
	maxHints = 24
	// triesPerTest is how many hints are tried for one comparison, unless it goes both ways sooner.
	triesPerTest = 6
	// calleeChoices is among how many functions of the right type a small one is sought.
	calleeChoices = 4
)

// An input is a word of memory or, if that has no width, an argument of a plan's last call.
type input struct {
	access
	arg int
}

// A hint is a value to try for an input.
type hint struct {
	input
	value uint64
	test  uint32 // the Pos of the instruction that it is for; 0 if it mends a trap
}

// A test is what is known of a comparison.
type test struct {
	outcomes uint8 // has bit 0 and bit 1 once it has gone each way
	tries    uint8
}

func (t test) settled() bool { return t.outcomes == 0b11 || t.tries >= triesPerTest }

// study fills in a plan's reads and hints, and returns the data that it loaded.
func (r *run) study(p *plan) (data []load) {
	r.events = r.events[:0]
	r.b.store.Trace(func(e interp.Event) { r.events = append(r.events, e) })
	last := r.playSecond(*p, min(p.fuel, maxTraceFuel))
	r.b.store.Rollback()
	r.work += eventWork * int64(len(r.events))

	// Memory is now as the calls found it. A word that they wrote before they read it is
	// mistaken for what it was, which only makes a hint that leads nowhere.
	r.b.prepare(*p, r.planner.arena)
	defer r.b.store.Rollback()
	origins := map[uint64]input{}
	for i, arg := range last.args {
		if !arg.Type.IsRef() && len(last.args) == len(slice.Last(p.steps).args) {
			origins[arg.Bits] = input{arg: i}
		}
	}
	var reads []access
	var hints []hint
	steers := set.New[access](0) // the words that were compared, or used as addresses
	for i, e := range r.events {
		if last.ending == trapped && i == len(r.events)-1 {
			hints = r.mend(hints, e, origins)
		}
		if from, ok := origins[e.X]; ok && e.Op != ir.OpI32And && e.Op != ir.OpI64And {
			steers.Insert(from.access)
		}
		if e.Op.Info().Imm != ir.ImmMem {
			hints = r.turn(hints, e, origins)
		} else if at, value, ok := r.loaded(p, e); ok {
			reads = append(reads, at)
			t, whole := e.Op.Info().Out[0], access{at.address, int(e.Op.Info().Width)}
			data = append(data, load{whole, t, value})
			if t == ir.I32 || t == ir.I64 {
				origins[value] = input{access: at}
			}
		}
	}
	p.reads, p.hints = lastDistinct(reads, maxReads), lastDistinct(hints, maxHints)
	return slices.DeleteFunc(data, func(l load) bool { return steers.Contains(l.access) })
}

// loaded returns what a load would read as the plan begins, if the plan can change that.
func (r *run) loaded(p *plan, e interp.Event) (at access, value uint64, ok bool) {
	var word [8]byte
	at = access{address: e.X + e.Y, width: min(int(e.Op.Info().Width), len(word))}
	data := r.b.inst.Memories[0].Bytes()
	_, inArena := p.arenaOffset(at, r.planner.arena)
	inMemory := at.address < uint64(len(data)) && len(data[at.address:]) >= at.width
	if !inMemory || !inArena && !r.planner.patches {
		return at, 0, false
	}
	copy(word[:], data[at.address:][:at.width])
	return at, binary.LittleEndian.Uint64(word[:]), true
}

// turn adds the hints that would send a comparison or a br_table another way.
func (r *run) turn(hints []hint, e interp.Event, origins map[uint64]input) []hint {
	known := r.planner.tests[e.Pos]
	if known.settled() || e.Op.Info().Imm == ir.ImmTypeTable {
		return hints
	}
	var holds bool
	var forX, forY uint64
	switch e.Op {
	case ir.OpBrTable:
		if from, ok := origins[e.X]; ok {
			for range min(e.Y, triesPerTest) {
				hints = append(hints, hint{input: from, value: uint64(r.planner.below(int(e.Y))), test: e.Pos})
			}
		}
		return hints
	case ir.OpI32And, ir.OpI64And:
		holds = e.X&e.Y == 0
		forX, forY = e.X&^e.Y, e.Y&^e.X
		if holds {
			forX, forY = e.X|e.Y, e.X|e.Y
		}
	case ir.OpI32Eq, ir.OpI32Ne, ir.OpI64Eq, ir.OpI64Ne:
		holds = e.X == e.Y
		forX, forY = e.Y, e.X
		if holds {
			forX, forY = e.Y+1, e.X+1
		}
	default:
		holds = isLess(e)
		forX, forY = e.Y-1, e.X+1
		if holds {
			forX, forY = e.Y+1, e.X-1
		}
	}
	if holds {
		known.outcomes |= 0b01
	} else {
		known.outcomes |= 0b10
	}
	r.planner.tests[e.Pos] = known
	if from, ok := origins[e.X]; ok {
		hints = append(hints, hint{input: from, value: forX, test: e.Pos})
	} else if from, ok := origins[e.Y]; ok {
		hints = append(hints, hint{input: from, value: forY, test: e.Pos})
	}
	return hints
}

// isLess reports whether X is on the lower side of an ordering comparison.
func isLess(e interp.Event) bool {
	name := e.Op.String()
	x, y := e.X, e.Y
	if strings.HasSuffix(name, "_s") { // to flip the sign bit makes the order unsigned
		sign := uint64(1) << 63
		if e.Op.Info().In[0] == ir.I32 {
			sign = 1 << 31
		}
		x, y = x^sign, y^sign
	}
	return x < y || x == y && (strings.Contains(name, ".le") || strings.Contains(name, ".gt"))
}

// mend adds the hint that would let a load or an indirect call succeed.
func (r *run) mend(hints []hint, e interp.Event, origins map[uint64]input) []hint {
	from, ok := origins[e.X]
	if !ok {
		return hints
	}
	switch e.Op.Info().Imm {
	case ir.ImmMem:
		if e.X+e.Y >= uint64(len(r.b.inst.Memories[0].Bytes())) {
			return append(hints, hint{input: from, value: r.planner.pointer(r.planner.Uint64())})
		}
	case ir.ImmTypeTable:
		if index, ok := r.callee(ir.Instr{Imm: e.Y}); ok {
			return append(hints, hint{input: from, value: index})
		}
	}
	return hints
}

// callee returns an index with which an indirect call would succeed. A small function is likelier to return.
func (r *run) callee(call ir.Instr) (index uint64, ok bool) {
	table := r.b.inst.Tables[call.Index2()]
	fitting, known := r.callees[call.Imm]
	if !known {
		t := r.b.inst.Canonical(ir.RefTo(call.Index(), false))
		for i := range table.Len() {
			if r.b.store.Matches(table.Get(i), t) {
				fitting = append(fitting, i)
			}
		}
		r.callees[call.Imm] = fitting
		r.work += elementWork * int64(table.Len())
	}
	least := 0
	for i := 0; i < calleeChoices && len(fitting) > 0; i++ {
		choice, size := fitting[r.planner.below(len(fitting))], 0
		if f := r.b.funcIndex(table.Get(choice)); f != unpaired {
			size = r.b.Funcs[f].Span.Len()
		}
		if !ok || size < least {
			index, least, ok = uint64(choice), size, true
		}
	}
	return index, ok
}

// lastDistinct returns, in a new slice, the last n different elements of a list.
func lastDistinct[T comparable](list []T, n int) (last []T) {
	for i := len(list) - 1; i >= 0 && len(last) < n; i-- {
		if !slices.Contains(last, list[i]) {
			last = append(last, list[i])
		}
	}
	slices.Reverse(last)
	return last
}
