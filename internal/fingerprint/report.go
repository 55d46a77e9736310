package fingerprint

// The fingerprint of a saved size report.

import (
	"encoding/base64"
	"encoding/binary"
	"errors"

	"wasm-outline/ir"
)

// A Report has three hashes of a function's code. All leave out the indices of
// functions, globals, tables, tags and segments, and count a type by its structure.
type Report struct {
	Exact   uint64 // has every constant
	Content uint64 // lacks those that may be addresses
	Shape   uint64 // lacks all integer constants and memory offsets

	Signature uint32
	// The bytes of code in constants and offsets that cannot be addresses, and
	// in those that can.
	Constants, Addresses uint32
	// Sketch is a MinHash of short runs of instructions. It says how alike two
	// functions are when no hash is equal. 0 is an empty slot.
	Sketch [ReportSketch]uint16
}

// ReportSketch is the number of slots in the sketch of a [Report].
const ReportSketch = 24

// MarshalText gives the fields in their order, little-endian, in base64.
func (p Report) MarshalText() ([]byte, error) {
	b, err := binary.Append(nil, binary.LittleEndian, p)
	return base64.RawURLEncoding.AppendEncode(nil, b), err
}

// UnmarshalText reads what MarshalText gives.
func (p *Report) UnmarshalText(text []byte) error {
	b, err := base64.RawURLEncoding.AppendDecode(nil, text)
	if err != nil || len(b) != binary.Size(p) {
		return errors.New("a function's fingerprint is damaged")
	}
	_, err = binary.Decode(b, binary.LittleEndian, p)
	return err
}

// Likeness estimates the share of their code that two functions have in common, in thousandths.
func (p *Report) Likeness(other *Report) int {
	same, used := 0, 0
	for i, v := range p.Sketch {
		if v|other.Sketch[i] != 0 {
			used++
			if v == other.Sketch[i] {
				same++
			}
		}
	}
	return 1000 * same / max(1, used)
}

// A Layout is what a fingerprint needs to know of a module.
type Layout struct {
	types []uint64
	// Static data lies between these addresses, both included.
	dataStart, dataEnd uint64
	// Go puts a function's table slot in the high bits of its return addresses.
	slotStart, slotEnd uint64
	// Hash is the same in two builds if no data has moved.
	Hash uint32
}

// NewLayout reads a decoded or skimmed module.
func NewLayout(m *ir.Module) *Layout {
	l := &Layout{types: make([]uint64, len(m.Types)), dataStart: 1<<64 - 1}
	for i, t := range m.Types {
		h := Mix(uint64(t.Kind), uint64(len(t.Params)))
		for _, list := range [][]ir.ValType{t.Params, t.Results} {
			for _, v := range list {
				h = Mix(h, uint64(WithoutIndex(v)))
			}
		}
		for _, f := range t.Fields {
			h = Mix(h, uint64(WithoutIndex(f.Type)))
		}
		l.types[i] = h
	}
	var hash uint64
	for i := range m.Datas {
		d := &m.Datas[i]
		start, ok := constant(&d.Offset)
		if !ok {
			start = max(LowestAddress, l.dataEnd)
		}
		l.dataStart, l.dataEnd = min(l.dataStart, start), max(l.dataEnd, start+uint64(len(d.Bytes)))
		hash = Mix(Mix(hash, start), uint64(len(d.Bytes)))
	}
	if l.dataStart >= LowestAddress && len(m.Memories) > 0 {
		l.dataStart, l.dataEnd = min(l.dataStart, LowestAddress), staticEnd(m, l.dataEnd)
	}
	l.Hash = uint32(Mix(hash, l.dataEnd))

	const firstGoSlot = 0x1000
	if len(m.Elems) > 0 {
		if slot, _ := constant(&m.Elems[0].Offset); slot >= firstGoSlot {
			l.slotStart, l.slotEnd = slot, slot+uint64(m.Elems[0].Len())
		}
	}
	return l
}

// staticEnd allows for zeroed data, which has no segment. It ends below the
// stack pointer or the heap's base, or at the latest with the first memory.
func staticEnd(m *ir.Module, dataEnd uint64) uint64 {
	memoryEnd, end := m.Memories[0].Min*m.Memories[0].PageSize(), uint64(0)
	for i := range m.Globals {
		if v, _ := constant(&m.Globals[i].Init); dataEnd < v && v <= memoryEnd {
			end = max(end, v)
		}
	}
	if end == 0 {
		return max(dataEnd, memoryEnd)
	}
	return end
}

func constant(c *ir.Code) (uint64, bool) {
	if len(c.Instrs) != 2 || c.Instrs[0].Op != ir.OpI32Const && c.Instrs[0].Op != ir.OpI64Const {
		return 0, false
	}
	return c.Instrs[0].Imm, true
}

func (l *Layout) mayBeAddress(v uint64) bool {
	return l.dataStart <= v && v <= l.dataEnd || l.slotStart <= v>>16 && v>>16 < l.slotEnd
}

func (l *Layout) typeHash(index uint32) uint64 {
	if int(index) >= len(l.types) {
		return 0
	}
	return l.types[index]
}

// Report returns the fingerprint of a function. An import has only a signature.
func (l *Layout) Report(f *ir.Func) (p Report) {
	shape := l.typeHash(f.Type)
	p.Signature = uint32(shape)
	if f.Imported() {
		return p
	}
	for _, local := range f.Locals {
		shape = Mix(shape, uint64(local.Count)<<32|uint64(WithoutIndex(local.Type)))
	}
	var exact, content, run, previous uint64
	for i, in := range f.Instrs {
		info := in.Op.Info()
		op := uint64(info.Prefix)<<9 | uint64(info.Code) + 1
		token := op
		switch info.Imm {
		case ir.ImmI32, ir.ImmI64, ir.ImmMem, ir.ImmMemLane:
			shape, exact = Mix(shape, op<<16|uint64(in.Aux)), Mix(exact, in.Imm)
			// The last instruction is an end, so there is a next.
			if bytes := f.Instrs[i+1].Pos - in.Pos; l.mayBeAddress(in.Imm) {
				p.Addresses += bytes
			} else {
				p.Constants += bytes
				token = Mix(op<<44, in.Imm)
			}
			content = Mix(content, token)
		case ir.ImmNone, ir.ImmLocal, ir.ImmLabel:
			shape = Mix(shape, op<<32|in.Imm)
		default:
			shape = Mix(shape, op<<32^l.immediates(&f.Code, in))
		}
		// Runs of four opcodes survive new constants; pairs with their constants
		// tell apart long functions, which have most runs of four.
		run = run<<16 | op&0xffff
		p.addToSketch(Mix(1, run))
		if token != op {
			p.addToSketch(Mix(previous, token))
		}
		previous = op
	}
	p.Shape, p.Content, p.Exact = shape, Mix(shape, content), Mix(shape, exact)
	return p
}

// addToSketch keeps the greatest hash that falls in each slot.
func (p *Report) addToSketch(h uint64) {
	slot := &p.Sketch[(h>>32)*ReportSketch>>32]
	*slot = max(*slot, uint16(h))
}

// immediates hashes those of in's immediates that do not shift between builds.
func (l *Layout) immediates(c *ir.Code, in ir.Instr) (h uint64) {
	switch in.Op.Info().Imm {
	case ir.ImmF32, ir.ImmF64, ir.ImmLane:
		return in.Imm
	case ir.ImmBlock, ir.ImmTryTable:
		t := c.BlockType(in)
		if index, ok := t.Index(); ok {
			h = l.typeHash(index)
		} else {
			h = uint64(WithoutIndex(ir.ValType(t)))
		}
		for label := range c.Labels(in) {
			h = Mix(h, uint64(label))
		}
	case ir.ImmType, ir.ImmTypeTable, ir.ImmTypeData, ir.ImmTypeElem, ir.ImmTypeType:
		return l.typeHash(in.Index())
	case ir.ImmTypeField, ir.ImmTypeCount:
		return Mix(l.typeHash(in.Index()), uint64(in.Index2()))
	case ir.ImmHeapType:
		if t := ir.HeapType(in.Index()); t.IsIndex() {
			return l.typeHash(uint32(t))
		}
		return in.Imm
	case ir.ImmCast:
		return uint64(c.Cast(in).Label)
	case ir.ImmLabels, ir.ImmV128, ir.ImmShuffle:
		for _, w := range c.Wide(in) {
			h = Mix(h, uint64(w))
		}
	}
	return h
}

// WithoutIndex makes all references to defined types alike, as their indices shift.
func WithoutIndex(t ir.ValType) ir.ValType {
	if t.IsRef() && t.Heap().IsIndex() {
		return ir.Ref(0, t.Nullable())
	}
	return t
}
