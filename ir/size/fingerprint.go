package size

// What is kept of a function's code, so that it can be known in another build.
//
// Indices of functions, globals, tables, tags and segments are left out, and a
// type counts by its structure. Three hashes then differ in their constants:
//
//	exact    has them all
//	content  lacks those that may be addresses
//	shape    lacks all integer constants and memory offsets
//
// A sketch, a MinHash of short runs of instructions, says how alike two
// functions are when no hash is equal.
//
// Saved reports hold fingerprints, so nothing here may change within a schema.

import (
	"encoding/base64"
	"encoding/binary"
	"errors"

	"wasm-outline/ir"
)

// A Fingerprint stands for a function's code in a saved report.
type Fingerprint struct {
	exact, content, shape uint64
	signature             uint32
	// The bytes of code in constants and offsets that cannot be addresses, and
	// in those that can.
	constants, addresses uint32
	sketch               [sketchSize]uint16 // 0 is an empty slot
}

const (
	sketchSize       = 24
	fingerprintBytes = 3*8 + 3*4 + 2*sketchSize
)

// MarshalText gives the fingerprint in base64.
func (p Fingerprint) MarshalText() ([]byte, error) {
	le := binary.LittleEndian
	b := make([]byte, 0, fingerprintBytes)
	b = le.AppendUint64(le.AppendUint64(le.AppendUint64(b, p.exact), p.content), p.shape)
	b = le.AppendUint32(le.AppendUint32(le.AppendUint32(b, p.signature), p.constants), p.addresses)
	for _, v := range p.sketch {
		b = le.AppendUint16(b, v)
	}
	return base64.RawURLEncoding.AppendEncode(nil, b), nil
}

// UnmarshalText reads what MarshalText gives.
func (p *Fingerprint) UnmarshalText(text []byte) error {
	b, err := base64.RawURLEncoding.AppendDecode(make([]byte, 0, fingerprintBytes), text)
	if err != nil || len(b) != fingerprintBytes {
		return errors.New("a function's fingerprint is damaged")
	}
	le := binary.LittleEndian
	p.exact, p.content, p.shape = le.Uint64(b), le.Uint64(b[8:]), le.Uint64(b[16:])
	p.signature, p.constants, p.addresses = le.Uint32(b[24:]), le.Uint32(b[28:]), le.Uint32(b[32:])
	for i := range p.sketch {
		p.sketch[i] = le.Uint16(b[36+2*i:])
	}
	return nil
}

// likeness estimates the share of their code that two functions have in common,
// in thousandths.
func (p *Fingerprint) likeness(other *Fingerprint) int {
	same, used := 0, 0
	for i, v := range p.sketch {
		if v|other.sketch[i] != 0 {
			if used++; v == other.sketch[i] {
				same++
			}
		}
	}
	return 1000 * same / max(1, used)
}

func mix(h, v uint64) uint64 {
	h = (h ^ v) * 0x9e3779b97f4a7c15
	return h ^ h>>32 + 1
}

// A layout is what a fingerprint needs to know of a module.
type layout struct {
	types []uint64
	// Static data lies between these addresses, both included.
	dataStart, dataEnd uint64
	// Go puts a function's table slot in the high bits of its return addresses.
	slotStart, slotEnd uint64
	hash               uint32
}

// lowestAddress is where linkers begin data, to leave null pointers unused.
const lowestAddress = 1024

func newLayout(m *ir.Module) *layout {
	l := &layout{types: make([]uint64, len(m.Types)), dataStart: 1<<64 - 1}
	for i, t := range m.Types {
		h := mix(uint64(t.Kind), uint64(len(t.Params)))
		for _, list := range [][]ir.ValType{t.Params, t.Results} {
			for _, v := range list {
				h = mix(h, uint64(withoutIndex(v)))
			}
		}
		for _, f := range t.Fields {
			h = mix(h, uint64(withoutIndex(f.Type)))
		}
		l.types[i] = h
	}
	var hash uint64
	for i := range m.Datas {
		d := &m.Datas[i]
		start, ok := constant(&d.Offset)
		if !ok {
			start = max(lowestAddress, l.dataEnd)
		}
		l.dataStart, l.dataEnd = min(l.dataStart, start), max(l.dataEnd, start+uint64(len(d.Bytes)))
		hash = mix(mix(hash, start), uint64(len(d.Bytes)))
	}
	if l.dataStart >= lowestAddress && len(m.Memories) > 0 {
		l.dataStart, l.dataEnd = min(l.dataStart, lowestAddress), staticEnd(m, l.dataEnd)
	}
	l.hash = uint32(mix(hash, l.dataEnd))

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

func (l *layout) mayBeAddress(v uint64) bool {
	return l.dataStart <= v && v <= l.dataEnd || l.slotStart <= v>>16 && v>>16 < l.slotEnd
}

func (l *layout) typeHash(index uint32) uint64 {
	if int(index) >= len(l.types) {
		return 0
	}
	return l.types[index]
}

func (l *layout) fingerprint(f *ir.Func) (p Fingerprint) {
	shape := l.typeHash(f.Type)
	p.signature = uint32(shape)
	for _, local := range f.Locals {
		shape = mix(shape, uint64(local.Count)<<32|uint64(withoutIndex(local.Type)))
	}
	var exact, content, run, previous uint64
	for i, in := range f.Instrs {
		info := in.Op.Info()
		op := uint64(info.Prefix)<<9 | uint64(info.Code) + 1
		token := op
		switch info.Imm {
		case ir.ImmI32, ir.ImmI64, ir.ImmMem, ir.ImmMemLane:
			shape, exact = mix(shape, op<<16|uint64(in.Aux)), mix(exact, in.Imm)
			// The last instruction is an end, so there is a next.
			if bytes := f.Instrs[i+1].Pos - in.Pos; l.mayBeAddress(in.Imm) {
				p.addresses += bytes
			} else {
				p.constants += bytes
				token = mix(op<<44, in.Imm)
			}
			content = mix(content, token)
		case ir.ImmNone, ir.ImmLocal, ir.ImmLabel:
			shape = mix(shape, op<<32|in.Imm)
		default:
			shape = mix(shape, op<<32^l.immediates(&f.Code, in))
		}
		// Runs of four opcodes survive new constants; pairs with their constants
		// tell apart long functions, which have most runs of four.
		run = run<<16 | op&0xffff
		p.addToSketch(mix(1, run))
		if token != op {
			p.addToSketch(mix(previous, token))
		}
		previous = op
	}
	p.shape, p.content, p.exact = shape, mix(shape, content), mix(shape, exact)
	return p
}

// addToSketch keeps the greatest hash that falls in each slot.
func (p *Fingerprint) addToSketch(h uint64) {
	slot := &p.sketch[(h>>32)*sketchSize>>32]
	*slot = max(*slot, uint16(h))
}

// immediates hashes those of in's immediates that do not shift between builds.
func (l *layout) immediates(c *ir.Code, in ir.Instr) (h uint64) {
	switch in.Op.Info().Imm {
	case ir.ImmF32, ir.ImmF64, ir.ImmLane:
		return in.Imm
	case ir.ImmBlock, ir.ImmTryTable:
		t := c.BlockType(in)
		if index, ok := t.Index(); ok {
			h = l.typeHash(index)
		} else {
			h = uint64(withoutIndex(ir.ValType(t)))
		}
		for label := range c.Labels(in) {
			h = mix(h, uint64(label))
		}
	case ir.ImmType, ir.ImmTypeTable, ir.ImmTypeData, ir.ImmTypeElem, ir.ImmTypeType:
		return l.typeHash(in.Index())
	case ir.ImmTypeField, ir.ImmTypeCount:
		return mix(l.typeHash(in.Index()), uint64(in.Index2()))
	case ir.ImmHeapType:
		if t := ir.HeapType(in.Index()); t.IsIndex() {
			return l.typeHash(uint32(t))
		}
		return in.Imm
	case ir.ImmCast:
		return uint64(c.Cast(in).Label)
	case ir.ImmLabels, ir.ImmV128, ir.ImmShuffle:
		for _, w := range c.Wide(in) {
			h = mix(h, uint64(w))
		}
	}
	return h
}
