package debuginfo

// Branch hints. A hint stays with its branch while that stays in its function.
// A branch in a helper serves many sites, so no one site's hint is true of it.

import (
	"wasm-outline/ir/binary"
)

func (w *writer) hints() []byte {
	old, err := binary.DecodeBranchHints(w.old)
	if err != nil {
		w.note("dropped the branch hints, which are malformed (%v)", err)
		return nil
	}
	hints, lost := binary.BranchHints{}, 0
	for f, offsets := range old {
		lost += len(offsets)
		if uint64(f) >= uint64(len(w.old.Funcs)) || w.old.Funcs[f].Imported() {
			continue
		}
		if kept := w.funcHints(f, offsets); len(kept) > 0 {
			hints[w.m.function(f)] = kept
			lost -= len(kept)
		}
	}
	if lost > 0 {
		w.note("dropped the hints of branches that are no longer in their functions: %d", lost)
	}
	if len(hints) == 0 {
		return nil
	}
	return hints.Encode()
}

func (w *writer) funcHints(index uint32, old map[uint32]bool) map[uint32]bool {
	f, body := &w.out.Funcs[w.m.function(index)], w.old.Funcs[index].Body
	hints := map[uint32]bool{}
	offset, previous := len(binary.AppendLocals(nil, f.Locals)), uint32(0)
	for _, in := range f.Instrs {
		// A branch that shares its Pos with the instruction before it was made at a site.
		if in.Op.IsConditional() && in.Pos != previous {
			if likely, ok := old[in.Pos-body]; ok {
				hints[uint32(offset)] = likely
			}
		}
		offset, previous = offset+binary.InstrSize(&f.Code, in), in.Pos
	}
	return hints
}
