package naming

// A function's frame: which slots it declares, and a first slot for each web.

import (
	"cmp"
	"slices"
	"sync/atomic"

	"wasm-outline/internal/scratch"
	"wasm-outline/ir"
	"wasm-outline/ir/flow"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/previous"
	"wasm-outline/outline/internal/unit"
)

// A frame is one function's webs and slots. A slot is the index of a local.
type frame struct {
	index  uint32
	params int
	// hash stands for the function, whatever its place in the module.
	hash uint64
	// The web of each access, and those that rely on starting at zero.
	webOf, zeroed []int32
	// interference is nil where it would take too much memory to keep.
	interference *flow.Interference
	// mayCopy says that a parameter's value may be copied to a local, which is then its web's slot.
	mayCopy bool
	slotOf  []int32      // by web
	types   []ir.ValType // by slot
	// fixed says, by web, that it has the slot that it had in the previous release. It may be nil.
	fixed []bool
}

func (fr *frame) isFixed(w int32) bool { return fr.fixed != nil && fr.fixed[w] }

// isSettled reports whether no web may move. Such a frame only votes.
func (fr *frame) isSettled() bool { return fr.fixed != nil && !slices.Contains(fr.fixed, false) }

// declarations returns the locals that the frame needs: all up to the last that a web has.
func (fr *frame) declarations() (locals []ir.Locals) {
	end := int32(fr.params)
	for _, slot := range fr.slotOf {
		end = max(end, slot+1)
	}
	for _, t := range fr.types[fr.params:end] {
		locals = ir.AppendLocal(locals, t)
	}
	return locals
}

// isSearched reports whether the sweeps take up the frame. One that is nearly all
// unused parameters would take memory out of proportion to its code.
func (fr *frame) isSearched(u *unit.Unit) bool {
	const fewParams = 16
	return u.Model.Naming.Sweeps > 0 && len(fr.webOf) > 0 && fr.params <= fewParams+len(fr.webOf)
}

// A framer lays out one frame after another.
type framer struct {
	room     *atomic.Int64 // for interference, shared with the other framers
	finder   flow.WebFinder
	locals   []ir.ValType // of the function as it is
	uses     []int32      // by web
	order    []int32
	isZeroed []bool // by web, in a frame that follows advice

	// By slot:
	types      []ir.ValType
	slotUses   []int32
	takenFor   []int32 // from noSlot on: 1 + the latest web that could not have it
	nextOfType []int32 // or noSlot
	moved      []int32

	ofType map[ir.ValType]slotList
}

// A slotList has the slots of one type, linked by nextOfType.
type slotList struct{ first, last int32 }

// findWebs is flow's Find. Its result holds until the next call.
func (f *framer) findWebs(m *ir.Module, index uint32) (*flow.Webs, *flow.Interference, bool) {
	code := &m.Funcs[index]
	f.locals = m.LocalTypes(code, f.locals)
	return f.finder.Find(&code.Code, f.locals, len(m.Types[code.Type].Params))
}

// A frame keeps so many interfering webs for each access, and all frames together so
// many more for each byte of code. A sweep finds the others' anew, to the same effect.
const keptPerAccess, keptPerCodeByte = 6, 2

// frame returns nil for a function that is too tangled to analyse.
func (f *framer) frame(u *unit.Unit, index uint32) *frame {
	webs, graph, ok := f.findWebs(u.Module, index)
	if !ok {
		return nil
	}
	f.uses = scratch.Zeroed(f.uses, len(webs.Local))
	for _, w := range webs.Of {
		f.uses[w]++
	}
	fr := &frame{
		index: index, params: len(u.Module.FuncType(index).Params),
		webOf: slices.Clone(webs.Of), zeroed: slices.Clone(webs.Zeroed),
		mayCopy: u.Model.Naming.Thorough() && u.MayPrepend(index), slotOf: make([]int32, len(webs.Local)),
	}
	fr.hash = previous.HashStart(u.Module.Funcs[index].Instrs)
	if f.follow(u, fr, webs, graph) {
		f.colour(fr, webs, graph)
		fr.types = slices.Clone(fr.types)
	} else {
		f.begin(fr, f.locals[:fr.params])
		f.colour(fr, webs, graph)
		f.pack(fr, spareLocals(u, index, len(fr.types)))
	}
	excess := int64(graph.Size() - keptPerAccess*len(webs.Of))
	if fr.isSearched(u) && !fr.isSettled() && (excess <= 0 || f.room.Add(-excess) >= 0) {
		fr.interference = graph.Clone()
	}
	return fr
}

// spareLocals returns how many locals a function may declare beyond those that it needs.
func spareLocals(u *unit.Unit, index uint32, needed int) int {
	const slotsPerSpare = 8 // in a recursion, where each slot is taken at every level
	f, spare := &u.Funcs[index], u.Model.Naming.Spare
	switch {
	case !u.Model.IsColdEnoughForSpares(f.Prices):
		return 0
	case f.Recurs:
		return min(spare, cost.FrameSlots(needed)/slotsPerSpare)
	}
	return spare
}

// begin gives a frame some slots, and only its parameters a slot each.
func (f *framer) begin(fr *frame, types []ir.ValType) {
	if f.ofType == nil {
		f.ofType = map[ir.ValType]slotList{}
	}
	clear(f.ofType)
	fr.types, f.nextOfType = f.types[:0], f.nextOfType[:0]
	for _, t := range types {
		f.addSlot(fr, t)
	}
	for w := range int32(len(fr.slotOf)) {
		fr.slotOf[w] = noSlot
		if int(w) < fr.params {
			fr.slotOf[w] = w
		}
	}
}

// colour gives each web that has no slot the first that is free for it. In the order of
// the code, that needs hardly more slots than there are values live at once.
func (f *framer) colour(fr *frame, webs *flow.Webs, graph *flow.Interference) {
	f.takenFor = scratch.Zeroed(f.takenFor, len(fr.types)+len(fr.slotOf)+1)
	for w := int32(fr.params); int(w) < len(fr.slotOf); w++ {
		if fr.slotOf[w] != noSlot {
			continue
		}
		for _, other := range graph.Of(w) {
			f.takenFor[fr.slotOf[other]+1] = w + 1
		}
		if fr.fixed != nil && f.isZeroed[w] { // a parameter that is copied away is not zero either
			for param := range fr.params {
				f.takenFor[param+1] = w + 1
			}
		}
		t, slot := f.locals[webs.Local[w]], int32(noSlot)
		if list, found := f.ofType[t]; found {
			slot = list.first
		}
		for slot != noSlot && f.takenFor[slot+1] == w+1 {
			slot = f.nextOfType[slot]
		}
		if slot == noSlot {
			slot = f.addSlot(fr, t)
		}
		fr.slotOf[w] = slot
	}
	f.types = fr.types
}

func (f *framer) addSlot(fr *frame, t ir.ValType) int32 {
	slot := int32(len(fr.types))
	fr.types, f.nextOfType = append(fr.types, t), append(f.nextOfType, noSlot)
	list, found := f.ofType[t]
	if found {
		f.nextOfType[list.last] = slot
	} else {
		list.first = slot
	}
	f.ofType[t] = slotList{first: list.first, last: slot}
	return slot
}

// pack sorts the slots: the most used get the one-byte indices, and those of one type
// stand together. It adds up to so many spare ones, where they cost no byte.
func (f *framer) pack(fr *frame, spare int) {
	f.slotUses = scratch.Zeroed(f.slotUses, len(fr.types))
	for w, slot := range fr.slotOf {
		f.slotUses[slot] += f.uses[w]
	}
	f.order = f.order[:0]
	for slot := fr.params; slot < len(fr.types); slot++ {
		f.order = append(f.order, int32(slot))
	}
	short := min(max(cost.OneByteIndices-fr.params, 0), len(f.order))
	if short < len(f.order) {
		slices.SortStableFunc(f.order, func(a, b int32) int { return cmp.Compare(f.slotUses[b], f.slotUses[a]) })
	}
	// The two parts meet in one type where they can, which saves a declaration.
	slices.SortFunc(f.order[:short], func(a, b int32) int { return cmp.Or(f.byType(fr, a, b), cmp.Compare(a, b)) })
	slices.SortFunc(f.order[short:], func(a, b int32) int { return cmp.Or(f.byType(fr, b, a), cmp.Compare(a, b)) })

	spare = min(spare, cost.OneByteIndices-1-len(fr.types))
	types := append(make([]ir.ValType, 0, len(fr.types)+max(spare, 0)), fr.types[:fr.params]...)
	f.moved = scratch.Zeroed(f.moved, len(fr.types))
	for i, slot := range f.order {
		t := fr.types[slot]
		f.moved[slot] = int32(len(types))
		types = append(types, t)
		if lastOfType := i+1 == len(f.order) || fr.types[f.order[i+1]] != t; lastOfType {
			for range f.shareOfSpare(fr, t, spare) {
				types = append(types, t)
			}
		}
	}
	for w, slot := range fr.slotOf {
		if int(slot) >= fr.params {
			fr.slotOf[w] = f.moved[slot]
		}
	}
	fr.types = types
}

// byType puts numbers first, from i32 on, and then references as they first occur,
// so that like functions declare their locals alike.
func (f *framer) byType(fr *frame, a, b int32) int {
	switch s, t := fr.types[a], fr.types[b]; {
	case s == t:
		return 0
	case s.IsRef() && t.IsRef():
		return cmp.Compare(f.ofType[s].first, f.ofType[t].first)
	case s.IsRef():
		return 1
	case t.IsRef():
		return -1
	default:
		return cmp.Compare(t, s)
	}
}

// shareOfSpare divides the spare slots among the types, by their accesses.
func (f *framer) shareOfSpare(fr *frame, t ir.ValType, spare int) int {
	if spare <= 0 {
		return 0
	}
	own, all := 0, 0
	for slot := fr.params; slot < len(fr.types); slot++ {
		all += int(f.slotUses[slot])
		if fr.types[slot] == t {
			own += int(f.slotUses[slot])
		}
	}
	return spare * own / all
}
