package naming

// The slots that the previous release had.

import (
	"slices"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/scratch"
	"wasm-outline/ir"
	"wasm-outline/ir/flow"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/unit"
)

// follow gives a frame the slots of its function in the previous release, and each web the slot that its
// accesses had, where that is free. Those webs are then fixed. It reports false if there is no advice.
func (f *framer) follow(u *unit.Unit, fr *frame, webs *flow.Webs, graph *flow.Interference) bool {
	advice := u.Advice.Of(fr.index)
	if advice.Instrs == nil {
		return false
	}
	old := &u.Advice.Old.Funcs[advice.Old]
	oldParams := len(u.Advice.Old.Types[old.Type].Params)
	if u.Advice.Old.NumLocals(old) > min(len(f.locals)+cost.OneByteIndices, ir.MaxLocals-2*len(f.locals)) {
		return false // it is hardly the same function
	}
	// The parameters are what they are now, and the other locals come after them.
	types := slices.Concat(f.locals[:fr.params], u.Advice.Old.LocalTypes(old, nil)[oldParams:])
	used := set.From(f.locals)
	for slot, t := range types {
		if !used.Contains(t) {
			types[slot] = ir.I32 // another type might need a feature, or not exist
		}
	}
	f.begin(fr, types)
	fr.fixed, f.isZeroed = make([]bool, len(fr.slotOf)), scratch.Zeroed(f.isZeroed, len(fr.slotOf))
	for _, w := range fr.zeroed {
		f.isZeroed[w] = true
	}
	for w, slot := range oldSlots(u, fr) {
		if int(slot) >= oldParams {
			slot += int32(fr.params - oldParams)
		}
		switch isParam := w < fr.params; {
		case slot < 0 || int(slot) >= len(types) || types[slot] != f.locals[webs.Local[w]]:
		// Only its own value is in a parameter at the start, even if that is copied away.
		case int(slot) < fr.params && int(slot) != w && (isParam || f.isZeroed[w]):
		case isParam && int(slot) != w && !u.MayPrepend(fr.index):
		case !slices.ContainsFunc(graph.Of(int32(w)), func(other int32) bool { return fr.slotOf[other] == slot }):
			fr.slotOf[w], fr.fixed[w] = slot, true
		}
	}
	for param := range fr.params {
		fr.fixed[param] = true
	}
	return true
}

// oldSlots returns, by web, the slot that most of its accesses had, or noSlot.
// It is the majority vote of Boyer and Moore.
func oldSlots(u *unit.Unit, fr *frame) []int32 {
	slots, leads := slices.Repeat([]int32{noSlot}, len(fr.slotOf)), make([]int32, len(fr.slotOf))
	webs := fr.webOf
	for at, in := range u.Module.Funcs[fr.index].Instrs {
		if !in.Op.IsLocal() {
			continue
		}
		w := webs[0]
		webs = webs[1:]
		switch old, found := u.Advice.OldInstr(fr.index, at); {
		case !found:
		case leads[w] == 0 || slots[w] == int32(old.Imm):
			slots[w] = int32(old.Imm)
			leads[w]++
		default:
			leads[w]--
		}
	}
	return slots
}
