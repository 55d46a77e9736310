package stringify

// Whole blocks, loops, ifs and trys, interned from the inside out.

import (
	"slices"

	"wasm-outline/ir"
)

// A constructTable numbers lists of symbols. It compares the lists themselves,
// so equal numbers never rest on a hash.
type constructTable struct {
	slots []uint32 // open addressing: 1 + an index into starts
	lists []uint32 // all lists, end to end
	ends  []uint32
	stack []uint32 // the parts of the open constructs
	open  []openConstruct
}

type openConstruct struct {
	instr, parts int
}

// name replaces the kind of each opening instruction by the construct's symbol,
// which counts on from first. A construct with a fixed part is fixed.
func (t *constructTable) name(code *ir.Code, symbols []uint32, first uint32) {
	t.stack = t.stack[:0]
	for i := range len(code.Instrs) - 1 {
		switch effects := code.Instrs[i].Op.Info().Effects; {
		case effects&ir.EffectOpens != 0:
			t.open = append(t.open, openConstruct{i, len(t.stack)})
			t.stack = append(t.stack, symbols[i])
		case effects&ir.EffectCloses != 0:
			c := t.open[len(t.open)-1]
			parts := append(t.stack, symbols[i])[c.parts:]
			if symbols[c.instr] = Fixed; !slices.Contains(parts, Fixed) {
				symbols[c.instr] = first + t.intern(parts)
			}
			t.open, t.stack = t.open[:len(t.open)-1], append(t.stack[:c.parts], symbols[c.instr])
		default:
			t.stack = append(t.stack, symbols[i])
		}
	}
}

func (t *constructTable) list(id uint32) []uint32 {
	if id == 0 {
		return t.lists[:t.ends[0]]
	}
	return t.lists[t.ends[id-1]:t.ends[id]]
}

func (t *constructTable) intern(parts []uint32) uint32 {
	if 2*len(t.ends) >= len(t.slots) {
		t.slots = make([]uint32, max(256, 4*len(t.slots)))
		for id := range uint32(len(t.ends)) {
			*t.find(t.list(id)) = id + 1
		}
	}
	slot := t.find(parts)
	if *slot == 0 {
		t.lists = append(t.lists, parts...)
		t.ends = append(t.ends, uint32(len(t.lists)))
		*slot = uint32(len(t.ends))
	}
	return *slot - 1
}

func (t *constructTable) find(parts []uint32) *uint32 {
	var hash uint64
	for _, p := range parts {
		hash = (hash ^ hash>>29 + uint64(p)) * 0x9e3779b97f4a7c15
	}
	for i := int(hash >> 33); ; i++ {
		slot := &t.slots[i&(len(t.slots)-1)]
		if *slot == 0 || slices.Equal(t.list(*slot-1), parts) {
			return slot
		}
	}
}
