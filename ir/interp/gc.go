package interp

// The instructions on references, structs and arrays.

import (
	"math"

	"wasm-outline/ir"
)

func nonNull(ref uint64, trap Trap) uint64 {
	if ref == 0 {
		fail(trap)
	}
	return ref
}

func (m *machine) refInstr(in *instr, v []slot) {
	s, inst := m.store, m.fn.inst
	switch index, index2 := in.indices(); in.op {
	case ir.OpRefFunc:
		v[0].lo = inst.Funcs[index].Ref().Bits
	case ir.OpRefAsNonNull:
		nonNull(v[0].lo, TrapNull)
	case ir.OpRefTest, ir.OpRefTestNull:
		v[0].lo = bit(s.refMatches(v[0].lo, inst.Canonical(ir.RefTo(index, in.op == ir.OpRefTestNull))))
	case ir.OpRefCast, ir.OpRefCastNull:
		if !s.refMatches(v[0].lo, inst.Canonical(ir.RefTo(index, in.op == ir.OpRefCastNull))) {
			fail(TrapCast)
		}
	case ir.OpRefI31:
		v[0].lo = I31(uint32(v[0].lo)).Bits
	case ir.OpI31GetS:
		v[0].lo = uint64(uint32(signExtend(nonNull(v[0].lo, TrapNullI31), 31)))
	case ir.OpI31GetU:
		v[0].lo = nonNull(v[0].lo, TrapNullI31) & math.MaxInt32
	case ir.OpStructNew, ir.OpStructNewDefault:
		t := inst.typeAt(index)
		ref, o := m.allocate(t, uint64(len(t.Fields)))
		if in.op == ir.OpStructNew {
			o.setFields(v)
		}
		v[0].lo = ref
	case ir.OpStructGet, ir.OpStructGetS, ir.OpStructGetU:
		v[0] = unpack(s.heap.at(nonNull(v[0].lo, TrapNullStruct)).field(int(index2)), in.op == ir.OpStructGetS)
	case ir.OpStructSet:
		s.modify(nonNull(v[0].lo, TrapNullStruct))
		v[1].write(s.heap.at(v[0].lo).field(int(index2)))
	default:
		m.arrayInstr(in, v)
	}
}

func (m *machine) allocate(t *definedType, n uint64) (uint64, *object) {
	ref, o := m.store.allocate(t, n)
	m.charge(len(o.data) + objectBytes)
	return ref, o
}

func unpack(b []byte, signed bool) slot {
	v := readSlot(b)
	if signed {
		v.lo = uint64(uint32(signExtend(v.lo, uint(8*len(b)))))
	}
	return v
}

func (m *machine) arrayInstr(in *instr, v []slot) {
	s, inst := m.store, m.fn.inst
	switch index, index2 := in.indices(); in.op {
	case ir.OpArrayNew:
		ref, o := m.allocate(inst.typeAt(index), v[1].lo)
		fill(o.data, v[0], o.stride())
		v[0].lo = ref
	case ir.OpArrayNewDefault:
		v[0].lo, _ = m.allocate(inst.typeAt(index), v[0].lo)
	case ir.OpArrayNewFixed:
		ref, o := m.allocate(inst.typeAt(index), uint64(index2))
		o.setFields(v)
		v[0].lo = ref
	case ir.OpArrayNewData, ir.OpArrayNewElem:
		from := m.segment(in, v[0].lo, v[1].lo)
		ref, o := m.allocate(inst.typeAt(index), v[1].lo)
		copy(o.data, from)
		v[0].lo = ref
	case ir.OpArrayLen:
		v[0].lo = uint64(s.heap.at(nonNull(v[0].lo, TrapNullArray)).len())
	case ir.OpArrayGet, ir.OpArrayGetS, ir.OpArrayGetU:
		v[0] = unpack(m.elements(v[0].lo, v[1].lo, 1), in.op == ir.OpArrayGetS)
	case ir.OpArraySet:
		v[2].write(m.writableElements(v[0].lo, v[1].lo, 1))
	case ir.OpArrayFill:
		to := m.writableElements(v[0].lo, v[1].lo, v[3].lo)
		fill(to, v[2], s.heap.at(v[0].lo).stride())
	case ir.OpArrayCopy:
		nonNull(v[2].lo, TrapNullArray)
		copy(m.writableElements(v[0].lo, v[1].lo, v[4].lo), m.elements(v[2].lo, v[3].lo, v[4].lo))
	case ir.OpArrayInitData, ir.OpArrayInitElem:
		copy(m.writableElements(v[0].lo, v[1].lo, v[3].lo), m.segment(in, v[2].lo, v[3].lo))
	default:
		undefined(in.op)
	}
}

func (m *machine) elements(ref, start, n uint64) []byte {
	o := m.store.heap.at(nonNull(ref, TrapNullArray))
	checkRange(start, n, o.len(), TrapArrayBounds)
	width := uint64(o.stride())
	return o.data[start*width:][:n*width]
}

func (m *machine) writableElements(ref, start, n uint64) []byte {
	b := m.elements(ref, start, n)
	m.charge(len(b))
	m.store.modify(ref)
	return b
}

// segment returns n elements of the segment that in names, as an array keeps them.
func (m *machine) segment(in *instr, start, n uint64) []byte {
	inst := m.fn.inst
	typeIndex, index := in.indices()
	if in.op.Info().Imm == ir.ImmTypeData {
		n *= uint64(widthOf(inst.typeAt(typeIndex).Fields[0].Type))
		checkRange(start, n, len(inst.datas[index]), TrapMemoryBounds)
		return inst.datas[index][start:][:n]
	}
	checkRange(start, n, len(inst.elems[index]), TrapTableBounds)
	b := make([]byte, n*refBytes)
	for i, ref := range inst.elems[index][start:][:n] {
		slot{lo: ref}.write(b[i*refBytes:][:refBytes])
	}
	return b
}
