package binary

// Types, in both directions.
// https://webassembly.github.io/spec/core/binary/types.html

import (
	"wasm-outline/internal/proposal"
	"wasm-outline/ir"
)

const (
	codeEmptyBlock = 0x40
	codeRec        = 0x4e
	codeSubFinal   = 0x4f
	codeSub        = 0x50
	codeArray      = 0x5e
	codeStruct     = 0x5f
	codeFunc       = 0x60
	codeRefNull    = 0x63
	codeRef        = 0x64
)

// typeIndex reads an index that is written as a signed integer. One past the
// limit is clamped to a value that is just as invalid.
func (r *Reader) typeIndex() uint32 {
	start := r.pos
	index := int64(r.leb(33, true))
	if index < 0 {
		r.refuse(start, proposal.OfValueType(r.data[start]), "malformed", "type %#02x", r.data[start])
		return 0
	}
	return uint32(min(index, ir.MaxTypes))
}

func (r *Reader) heapType() ir.HeapType {
	if h, ok := ir.AbstractHeap(r.peek()); ok {
		r.pos++
		return h
	}
	return ir.HeapType(r.typeIndex())
}

func appendHeapType(b []byte, h ir.HeapType) []byte {
	if h.IsIndex() {
		return AppendInt(b, int64(h))
	}
	return append(b, byte(h))
}

func (r *Reader) valType() ir.ValType {
	code := r.Byte()
	if t := ir.ValType(code); ir.V128 <= t && t <= ir.I32 {
		return t
	}
	if h, ok := ir.AbstractHeap(code); ok {
		return ir.Ref(h, true)
	}
	if code == codeRef || code == codeRefNull {
		return ir.Ref(r.heapType(), code == codeRefNull)
	}
	r.refuse(r.pos-1, proposal.OfValueType(code), "malformed", "value type %#02x", code)
	return ir.I32
}

func (r *Reader) refType() ir.ValType {
	start := r.pos
	t := r.valType()
	if !t.IsRef() {
		r.Fail(start, "malformed reference type")
	}
	return t
}

func appendValType(b []byte, t ir.ValType) []byte {
	switch {
	case !t.IsRef():
		return append(b, byte(t))
	case !t.Nullable():
		b = append(b, codeRef)
	case t.Heap().IsIndex():
		b = append(b, codeRefNull)
	}
	return appendHeapType(b, t.Heap())
}

// ValTypeSize returns the number of bytes in t's encoding.
func ValTypeSize(t ir.ValType) int {
	var buf [8]byte
	return len(appendValType(buf[:0], t))
}

func (r *Reader) blockType() ir.BlockType {
	switch code := r.peek(); {
	case code == codeEmptyBlock:
		r.pos++
		return 0
	case code&0xc0 == 0x40: // a negative number of one byte
		return ir.BlockResult(r.valType())
	}
	return ir.BlockIndex(r.typeIndex())
}

func appendBlockType(b []byte, t ir.BlockType) []byte {
	if index, ok := t.Index(); ok {
		return AppendInt(b, int64(index))
	}
	if result, ok := t.Result(); ok {
		return appendValType(b, result)
	}
	return append(b, codeEmptyBlock)
}

func (r *Reader) mutability() bool {
	code := r.Byte()
	if code > 1 {
		r.Fail(r.pos-1, "malformed mutability")
	}
	return code == 1
}

func (r *Reader) field() ir.Field {
	if t := ir.ValType(r.peek()); t == ir.I8 || t == ir.I16 {
		r.pos++
		return ir.Field{Type: t, Mutable: r.mutability()}
	}
	return ir.Field{Type: r.valType(), Mutable: r.mutability()}
}

func appendField(b []byte, f ir.Field) []byte {
	return append(appendValType(b, f.Type), flags(f.Mutable))
}

func (r *Reader) subType() (t ir.Type) {
	code := r.Byte()
	if code == codeSub || code == codeSubFinal {
		t.Sub, t.Open = true, code == codeSub
		t.Supers = vector(r, nil, "supertypes", ir.MaxTypes, r.U32)
		code = r.Byte()
	}
	switch code {
	case codeFunc:
		t.Params = vector(r, nil, "parameters", ir.MaxParams, r.valType)
		t.Results = vector(r, nil, "results", ir.MaxParams, r.valType)
	case codeStruct:
		t.Kind, t.Fields = ir.StructKind, vector(r, nil, "fields", ir.MaxFields, r.field)
	case codeArray:
		t.Kind, t.Fields = ir.ArrayKind, []ir.Field{r.field()}
	default:
		r.refuse(r.pos-1, proposal.OfDefinedType(code), "malformed", "type %#02x", code)
	}
	return t
}

func appendSubType(b []byte, t ir.Type) []byte {
	if t.Open {
		b = appendVector(append(b, codeSub), t.Supers, AppendUint)
	} else if t.Sub || len(t.Supers) > 0 {
		b = appendVector(append(b, codeSubFinal), t.Supers, AppendUint)
	}
	switch t.Kind {
	case ir.StructKind:
		return appendVector(append(b, codeStruct), t.Fields, appendField)
	case ir.ArrayKind:
		return appendField(append(b, codeArray), t.Fields[0])
	}
	return appendVector(appendVector(append(b, codeFunc), t.Params, appendValType), t.Results, appendValType)
}

const (
	limitsMax = 1 << iota
	limitsShared
	limits64
	limitsPageSize
)

func (r *Reader) limits(allowed byte) (l ir.Limits, bits byte) {
	bits = r.Byte()
	if bits&^allowed != 0 {
		needs := only(bits&^allowed == limitsShared, proposal.SharedEverything)
		r.refuse(r.pos-1, needs, "malformed", "limits flags %#02x", bits)
	}
	l = ir.Limits{HasMax: bits&limitsMax != 0, Is64: bits&limits64 != 0, Min: r.U64()}
	if l.HasMax {
		l.Max = r.U64()
	}
	return l, bits
}

func appendLimits(b []byte, l ir.Limits, shared, pageSize bool) []byte {
	b = AppendUint(append(b, flags(l.HasMax, shared, l.Is64, pageSize)), l.Min)
	if l.HasMax {
		b = AppendUint(b, l.Max)
	}
	return b
}

func (r *Reader) tableType() ir.Table {
	elem := r.refType()
	l, _ := r.limits(limitsMax | limits64)
	return ir.Table{Limits: l, Elem: elem}
}

func appendTableType(b []byte, t ir.Table) []byte {
	return appendLimits(appendValType(b, t.Elem), t.Limits, false, false)
}

func (r *Reader) memoryType() ir.Memory {
	l, bits := r.limits(limitsMax | limitsShared | limits64 | limitsPageSize)
	m := ir.Memory{Limits: l, Shared: bits&limitsShared != 0, HasPageSize: bits&limitsPageSize != 0}
	if m.HasPageSize {
		start := r.pos
		m.PageLog2 = r.U32()
		if m.PageLog2 > 64 {
			r.Fail(start, "invalid custom page size")
		}
	}
	return m
}

func appendMemoryType(b []byte, m ir.Memory) []byte {
	b = appendLimits(b, m.Limits, m.Shared, m.HasPageSize)
	if m.HasPageSize {
		b = AppendUint(b, m.PageLog2)
	}
	return b
}

func (r *Reader) globalType() ir.Global {
	t := r.valType()
	if r.peek()&^1 == proposal.SharedGlobal {
		r.Fail(r.pos, "%s", proposal.SharedEverything.Refusal("a shared global"))
	}
	return ir.Global{Type: t, Mutable: r.mutability()}
}

func appendGlobalType(b []byte, g ir.Global) []byte {
	return append(appendValType(b, g.Type), flags(g.Mutable))
}

func (r *Reader) zero() {
	if r.Byte() != 0 {
		r.Fail(r.pos-1, "zero byte expected")
	}
}

func (r *Reader) tagType() ir.Tag {
	r.zero()
	return ir.Tag{Type: r.U32()}
}

func appendTagType(b []byte, t ir.Tag) []byte { return AppendUint(append(b, 0), t.Type) }
