package pass

import (
	"context"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/likeness"
	"wasm-outline/outline/internal/previous"
	"wasm-outline/outline/internal/unit"
)

// Order gives their final indices to the functions that may move, and to the types and globals that
// were added. Each keeps its index in the previous release. Otherwise the most used get the shortest.
func Order(ctx context.Context, u *unit.Unit) error {
	orderTypes(u)
	orderGlobals(u)
	first, uses := u.FirstMovable(), u.Uses()
	order, classes := cost.Rank(uses, first)
	switch thorough := u.Model.Naming.Thorough(); {
	case u.Advice != nil:
		old := previous.Votes{}
		for _, index := range order[first:] {
			if f := u.Advice.Of(index); f.Old != previous.None {
				old[previous.Pair{New: index, Old: uint32(f.Old)}]++
			}
		}
		keepPlaces(order[first:], first, old)
		// What does not fit in the gaps is new code, all in one place.
		end := min(max(first, len(u.Advice.Old.Funcs)), len(order))
		if err := likeness.Arrange(ctx, u.Module, order[:end], [][]uint32{order[end:]}, thorough); err != nil {
			return err
		}
	case u.Model.Goal.Renumber || thorough:
		// Among indices of one width, like functions stand together, where a compressor finds one in the other.
		if u.Model.AnyIndex {
			slices.Sort(order)
			classes = [][]uint32{order[first:]}
		}
		if err := likeness.Arrange(ctx, u.Module, order[:first], classes, thorough); err != nil {
			return err
		}
	default:
		for _, class := range classes {
			scatter(class, first, uses, func(f uint32) uint64 { return previous.Hash(u.Module.Funcs[f].Instrs) })
			first += len(class)
		}
	}
	u.Reorder(order)
	return nil
}

// orderTypes sorts the added types by how many functions have them. Nothing else names them.
func orderTypes(u *unit.Unit) {
	m, first := u.Module, len(u.Input.Module.Types)
	uses, old := make([]int, len(m.Types)), previous.Votes{}
	for index := range uint32(len(m.Funcs)) {
		t := m.Funcs[index].Type
		uses[t]++
		if f := u.Advice.Of(index); f.Old != previous.None && int(t) >= first {
			old[previous.Pair{New: t, Old: u.Advice.Old.Funcs[f.Old].Type}]++
		}
	}
	order := cost.Identity(len(m.Types))
	slice.SortBy(order[first:], func(t uint32) int { return -uses[t] })
	keepPlaces(order[first:], first, old)
	newIndex := unit.Permute(&m.Types, order)
	for i := range m.Funcs {
		m.Funcs[i].Type = newIndex[m.Funcs[i].Type]
	}
}

// orderGlobals takes the added globals with the most used among the short indices.
func orderGlobals(u *unit.Unit) {
	m, first := u.Module, len(u.Input.Module.Globals)
	eachAccess := func(visit func(index uint32, instrs []ir.Instr, at int)) {
		for index := range uint32(len(m.Funcs)) {
			instrs := m.Funcs[index].Instrs
			for at := range instrs {
				if isGlobalAccess(instrs[at]) && int(instrs[at].Imm) >= first {
					visit(index, instrs, at)
				}
			}
		}
	}
	// A constant may be an address, which shifts. So a global is known by the code around one of its uses.
	const around = 4
	uses, hashes, old := make([]int, len(m.Globals)), make([]uint64, len(m.Globals)), previous.Votes{}
	eachAccess(func(index uint32, instrs []ir.Instr, at int) {
		global := instrs[at].Index()
		uses[global]++
		hashes[global] = max(hashes[global], previous.Hash(instrs[max(at-around, 0):min(at+around, len(instrs))]))
		if was, found := u.Advice.OldInstr(index, at); found && isGlobalAccess(was) {
			old[previous.Pair{New: global, Old: was.Index()}]++
		}
	})
	order := cost.Identity(len(m.Globals))
	if u.Advice != nil {
		keepPlaces(order[first:], first, old)
	} else if !u.Model.Naming.Thorough() { // in the order of their values, the globals' own bytes compress better
		long := min(max(first, cost.OneByteIndices), len(order))
		scatter(order[first:long], first, uses, func(g uint32) uint64 { return hashes[g] })
		scatter(order[long:], long, uses, func(g uint32) uint64 { return hashes[g] })
	}
	newIndex := unit.Permute(&m.Globals, order)
	eachAccess(func(_ uint32, instrs []ir.Instr, at int) { instrs[at].Imm = uint64(newIndex[instrs[at].Imm]) })
}

func isGlobalAccess(in ir.Instr) bool { return in.Op == ir.OpGlobalGet || in.Op == ir.OpGlobalSet }
