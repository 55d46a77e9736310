package naming

// Contexts: short stretches of the encoded code around each access.
//
// Contexts whose bytes are equal but for their slots form a class. Each class is a run
// of a table, in the order of the code, so the nearest places where a compressor
// could find a context again are its neighbours there.

import (
	"context"
	"encoding/binary"
	"math/bits"

	"wasm-outline/internal/parallel"
	"wasm-outline/internal/scratch"
	"wasm-outline/ir"
	wasm "wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/previous"
)

// A shape says how far a context reaches from its access's slot, in bytes, and how
// much its vote counts.
type shape struct {
	before, after int32
	weight        int32
	// aligns says that the other slots in the context do not matter. Such a context
	// draws like code together before any of it matches.
	aligns bool
	// private says that only the same function has a vote.
	private bool
}

func shapesFor(thorough bool) []shape {
	if !thorough {
		// A short context occurs in most functions. Through it, one edit would rename the whole module.
		return []shape{
			{before: 1, after: 3, weight: 3, private: true}, {before: 7, after: 7, weight: 5},
			{before: 12, after: 12, weight: 6, aligns: true},
		}
	}
	return []shape{
		{before: 1, after: 2, weight: 2}, {before: 2, after: 1, weight: 2},
		{before: 1, after: 4, weight: 2}, {before: 4, after: 1, weight: 2},
		{before: 3, after: 4, weight: 2}, {before: 1, after: 8, weight: 2}, {before: 6, after: 6, weight: 2},
		{before: 10, after: 3, weight: 2, aligns: true}, {before: 3, after: 10, weight: 2, aligns: true},
	}
}

// maxNames is how many slots of a context are compared.
const maxNames = 4

// An entry is one context.
type entry struct {
	// Each of the names has a byte for each slot in the context.
	names    [2]uint32
	position int32 // in the code
}

// An entry has its names as they were when the step began, which is what other
// goroutines may look at, and as they are.
const published, current = 0, 1

// A placement says where the context of one access and shape is.
type placement struct {
	entry int32 // 0 if its class has no other context
	// The context holds so many accesses, from so many before its own on.
	accesses, before uint8
	neighbours       neighbours
}

// neighbours says how many entries on each side of a context vote for it. It is a struct of its
// own since the compiler keeps none of more than four fields in registers.
type neighbours struct{ earlier, later uint8 }

type contexts struct {
	shapes []shape
	// firstAccess and firstByte say where each frame begins, with one more for the end.
	firstAccess, firstByte []int32
	entries                [][]entry     // by shape
	placements             [][]placement // by shape and access
}

func newContexts(
	ctx context.Context, m *ir.Module, frames []*frame, thorough bool, mostNeighbours int32,
) (*contexts, error) {
	shapes, respell := shapesFor(thorough), func(in ir.Instr) ir.Instr { return in }
	if !thorough {
		respell = steady(m)
	}
	c := &contexts{
		shapes: shapes, firstAccess: make([]int32, len(frames)+1), firstByte: make([]int32, len(frames)+1),
		entries: make([][]entry, len(shapes)), placements: make([][]placement, len(shapes)),
	}
	for i, fr := range frames {
		c.firstAccess[i+1] = c.firstAccess[i] + int32(len(fr.webOf))
	}
	offsets := make([]int32, c.firstAccess[len(frames)]) // of each slot's byte in its function
	for s := range shapes {
		c.placements[s] = make([]placement, len(offsets))
	}
	err := parallel.For(ctx, len(frames), func() func(int) error {
		var code []byte
		return func(i int) error {
			own := offsets[c.firstAccess[i]:c.firstAccess[i+1]]
			code = encodeWithoutSlots(code[:0], &m.Funcs[frames[i].index].Code, own, respell)
			c.firstByte[i+1] = int32(len(code) - 2*margin)
			for s, shape := range shapes {
				hashContexts(i, code, own, shape, c.placements[s][c.firstAccess[i]:])
			}
			return nil
		}
	})
	if err != nil {
		return nil, err
	}
	for i := range frames {
		c.firstByte[i+1] += c.firstByte[i]
		for a := c.firstAccess[i]; a < c.firstAccess[i+1]; a++ {
			offsets[a] += c.firstByte[i] - margin
		}
	}
	return c, parallel.For(ctx, len(shapes), func() func(int) error {
		var classes classTable
		return func(s int) error {
			c.entries[s] = classes.place(c.placements[s], offsets, mostNeighbours)
			return nil
		}
	})
}

// steady returns a function that replaces the immediates which shift between releases. A context then changes
// only where its code does. A callee is known by its code; addresses and globals all count as equal.
func steady(m *ir.Module) func(ir.Instr) ir.Instr {
	const leastAddress, someAddress, twoBytes = 1024, 100_000, 1<<14 - cost.OneByteIndices
	callees := make([]uint16, len(m.Funcs))
	for f := range m.Funcs {
		hash := previous.HashStart(m.Funcs[f].Instrs)>>32 + uint64(len(m.FuncType(uint32(f)).Params))
		callees[f] = uint16(cost.OneByteIndices + hash%twoBytes)
	}
	return func(in ir.Instr) ir.Instr {
		switch {
		case in.Op == ir.OpCall:
			in.Imm = uint64(callees[in.Imm])
		case in.Op == ir.OpCallIndirect || in.Op == ir.OpGlobalGet || in.Op == ir.OpGlobalSet:
			in.Imm = 0
		case (in.Op == ir.OpI32Const || in.Op.Info().Imm == ir.ImmMem) && int32(in.Imm) >= leastAddress:
			in.Imm = someAddress
		}
		return in
	}
}

// margin is the padding on both sides of a function's code. No shape reaches further, by a word.
const margin = 24

// encodeWithoutSlots encodes code with one fixed byte for each slot, and stores where those are.
func encodeWithoutSlots(buf []byte, code *ir.Code, offsets []int32, respell func(ir.Instr) ir.Instr) []byte {
	const blank = 0xfd // unlike any one-byte immediate
	buf = append(buf, make([]byte, margin)...)
	accesses := 0
	for _, in := range code.Instrs {
		if !in.Op.IsLocal() {
			buf = wasm.AppendInstr(buf, code, respell(in))
			continue
		}
		buf = append(buf, byte(in.Op.Info().Code), blank)
		offsets[accesses] = int32(len(buf) - 1)
		accesses++
	}
	return append(buf, make([]byte, margin)...)
}

// hashContexts fills in the placements of one frame, each with a hash for its entry.
func hashContexts(frame int, code []byte, offsets []int32, shape shape, placements []placement) {
	var seed uint64
	if shape.private {
		seed = previous.Mix(0, uint64(frame))
	}
	for a, offset := range offsets {
		from, to := offset-shape.before, offset+shape.after+1
		first, end := a, a+1
		for !shape.aligns && first > 0 && offsets[first-1] >= from && end-first < maxNames {
			first--
		}
		for !shape.aligns && end < len(offsets) && offsets[end] < to && end-first < maxNames {
			end++
		}
		hash := seed
		for at := from; at < to; at += 8 {
			word := binary.LittleEndian.Uint64(code[at:]) << (8 * max(at+8-to, 0))
			hash = (bits.RotateLeft64(hash, 29) ^ word ^ word>>32) * 0x9e3779b97f4a7c15
		}
		placements[a] = placement{entry: int32(hash>>32) | 1, accesses: uint8(end - first), before: uint8(a - first)}
	}
}

// A classTable counts contexts by hash. Two classes with one hash only make a few votes wrong.
type classTable struct{ cells []classCell }

// Once all are counted, a cell's two numbers say where the class's entries go.
type classCell struct {
	hashOrEnd  int32
	sizeOrNext int32
}

// place replaces each placement's hash by the index of its entry, and returns the entries.
func (t *classTable) place(placements []placement, positions []int32, mostNeighbours int32) []entry {
	cells := scratch.Zeroed(t.cells, len(placements)+len(placements)/8+1)
	t.cells = cells
	for a := range placements {
		p := &placements[a]
		i := int(uint64(uint32(p.entry)) * uint64(len(cells)) >> 32)
		// Look for this class's cell or an empty one. One comparison tests for both, and so takes one branch.
		for min(uint32(cells[i].hashOrEnd^p.entry), uint32(cells[i].hashOrEnd)) != 0 {
			i++
			if i == len(cells) {
				i = 0
			}
		}
		cell := &cells[i]
		cell.hashOrEnd, p.entry, p.neighbours.earlier = p.entry, int32(i), uint8(min(cell.sizeOrNext, mostNeighbours))
		cell.sizeOrNext++
	}

	total := int32(1)
	for i, cell := range cells {
		start, size := total, cell.sizeOrNext
		if size <= 1 {
			start, size = 0, 0
		}
		total += size
		cells[i] = classCell{hashOrEnd: start + size, sizeOrNext: start}
	}
	entries := make([]entry, total)
	for a := range placements {
		p := &placements[a]
		cell := &cells[p.entry]
		p.entry = cell.sizeOrNext
		cell.sizeOrNext++
		p.neighbours.later = uint8(min(cell.hashOrEnd-cell.sizeOrNext, mostNeighbours))
		entries[p.entry].position = positions[a]
	}
	return entries
}

// placementsOf returns those of one frame, by access.
func (c *contexts) placementsOf(frame, shape int) []placement {
	return c.placements[shape][c.firstAccess[frame]:c.firstAccess[frame+1]]
}

// webs returns those that the context of an access holds.
func (p placement) webs(fr *frame, access int) []int32 {
	return fr.webOf[access-int(p.before):][:p.accesses]
}

// forget leaves a frame's contexts with no names but those of its parameters and fixed webs.
func (c *contexts) forget(i int, fr *frame) {
	for s := range c.shapes {
		for access, p := range c.placementsOf(i, s) {
			if p.entry == 0 {
				continue
			}
			var names uint32
			for j, w := range p.webs(fr, access) {
				name := uint32(unnamed)
				if int(w) < fr.params || fr.isFixed(w) {
					name = nameOf(fr.slotOf[w])
				}
				names |= name << (8 * j)
			}
			c.entries[s][p.entry].names = [2]uint32{names, names}
		}
	}
}

// publish shows a frame's names to the other goroutines.
func (c *contexts) publish(i int) {
	for s := range c.shapes {
		for _, p := range c.placementsOf(i, s) {
			if p.entry != 0 {
				e := &c.entries[s][p.entry]
				e.names[published] = e.names[current]
			}
		}
	}
}
