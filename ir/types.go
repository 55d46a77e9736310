package ir

import (
	"fmt"
	"slices"
)

// A HeapType is what a reference points to: a type index, or one of the
// abstract types below.
type HeapType uint32

const abstractHeap HeapType = 1 << 24

// The abstract heap types. The low byte of each is its encoding.
const (
	HeapExn HeapType = abstractHeap + 0x69 + iota
	HeapArray
	HeapStruct
	HeapI31
	HeapEq
	HeapAny
	HeapExtern
	HeapFunc
	HeapNone
	HeapNoExtern
	HeapNoFunc
	HeapNoExn
)

var heapNames = [...]string{
	"exn", "array", "struct", "i31", "eq", "any", "extern", "func", "none", "noextern", "nofunc", "noexn",
}

// AbstractHeap returns the abstract heap type that a byte encodes.
func AbstractHeap(code byte) (HeapType, bool) {
	h := abstractHeap + HeapType(code)
	return h, HeapExn <= h && h <= HeapNoExn
}

// IsIndex reports whether h is a type index.
func (h HeapType) IsIndex() bool { return h < abstractHeap }

// String returns h as the text format writes it.
func (h HeapType) String() string {
	if HeapExn <= h && h <= HeapNoExn {
		return heapNames[h-HeapExn]
	} else if !h.IsIndex() {
		return "bot" // what the validator knows of a reference in dead code
	}
	return fmt.Sprint(uint32(h))
}

// A ValType is a value type or, in a field, a packed type. The zero ValType is
// no type, and in the validator any type.
type ValType uint32

const (
	refBit  ValType = 1 << 26
	nullBit ValType = 1 << 25
)

// The number, vector and packed types, each equal to its encoding, and the
// nullable references that have short names.
const (
	I32  ValType = 0x7f
	I64  ValType = 0x7e
	F32  ValType = 0x7d
	F64  ValType = 0x7c
	V128 ValType = 0x7b
	I8   ValType = 0x78
	I16  ValType = 0x77

	// Addr occurs only in the opcode table.
	Addr ValType = 1

	FuncRef   = refBit | nullBit | ValType(HeapFunc)
	ExternRef = refBit | nullBit | ValType(HeapExtern)
	AnyRef    = refBit | nullBit | ValType(HeapAny)
	EqRef     = refBit | nullBit | ValType(HeapEq)
	I31Ref    = refBit | nullBit | ValType(HeapI31)
	ArrayRef  = refBit | nullBit | ValType(HeapArray)
	ExnRef    = refBit | nullBit | ValType(HeapExn)
)

// Ref returns the type of references to h.
func Ref(h HeapType, nullable bool) ValType {
	if nullable {
		return refBit | nullBit | ValType(h)
	}
	return refBit | ValType(h)
}

// RefTo returns the type of references to the defined type at an index.
func RefTo(index uint32, nullable bool) ValType { return Ref(HeapType(index), nullable) }

// IsRef reports whether t is a reference type.
func (t ValType) IsRef() bool { return t&refBit != 0 }

// Nullable reports whether t is a reference type that admits null.
func (t ValType) Nullable() bool { return t&nullBit != 0 }

// Heap returns what the reference type t points to.
func (t ValType) Heap() HeapType { return HeapType(t &^ (refBit | nullBit)) }

// Defaultable reports whether t has a zero value.
func (t ValType) Defaultable() bool { return t&(refBit|nullBit) != refBit }

// Unpacked returns the type that a field of type t has on the stack.
func (t ValType) Unpacked() ValType {
	if t == I8 || t == I16 {
		return I32
	}
	return t
}

// String returns t as the text format writes it.
func (t ValType) String() string {
	switch {
	case V128 <= t && t <= I32:
		return [...]string{"i32", "i64", "f32", "f64", "v128"}[I32-t]
	case t == I8:
		return "i8"
	case t == I16:
		return "i16"
	case !t.IsRef():
		return "any type"
	case !t.Nullable():
		return "(ref " + t.Heap().String() + ")"
	case t.Heap().IsIndex():
		return "(ref null " + t.Heap().String() + ")"
	case t.Heap() >= HeapNone && t.Heap() <= HeapNoExn:
		return [...]string{"nullref", "nullexternref", "nullfuncref", "nullexnref"}[t.Heap()-HeapNone]
	}
	return t.Heap().String() + "ref"
}

// A BlockType is the type of a block, loop, if or try: nothing (the zero
// value), one result, or a function type.
type BlockType uint32

const blockIndexBit BlockType = 1 << 31

// BlockResult returns the type of a block that leaves one t.
func BlockResult(t ValType) BlockType { return BlockType(t) }

// BlockIndex returns the type of a block whose signature is a function type.
func BlockIndex(index uint32) BlockType { return blockIndexBit | BlockType(index) }

// Index returns b's function type, if it has one.
func (b BlockType) Index() (uint32, bool) { return uint32(b &^ blockIndexBit), b&blockIndexBit != 0 }

// Result returns b's single result, if it has that form.
func (b BlockType) Result() (ValType, bool) { return ValType(b), b != 0 && b&blockIndexBit == 0 }

// TypeKind tells function, struct and array types apart.
type TypeKind uint8

// The kinds of defined type.
const (
	FuncKind TypeKind = iota
	StructKind
	ArrayKind
)

// A Field is a member of a struct, or the element of an array.
type Field struct {
	Type    ValType
	Mutable bool
}

// A Type is an entry of the type section. Its zero value is the plain function
// type [] -> [], final and alone in its recursion group.
type Type struct {
	Kind            TypeKind
	Open            bool // not final
	Sub             bool // written with sub, even if final and without a supertype
	Params, Results []ValType
	Fields          []Field // an array has one
	Supers          []uint32
}

// A RecGroup is a run of types written inside an explicit rec. A type outside
// every RecGroup is a group of its own.
type RecGroup struct {
	First, Count uint32
}

// SameSignature reports whether t is a function type with exactly these types.
func (t *Type) SameSignature(params, results []ValType) bool {
	return t.Kind == FuncKind && slices.Equal(t.Params, params) && slices.Equal(t.Results, results)
}

// Limits bound a table or a memory.
type Limits struct {
	Min, Max uint64
	HasMax   bool
	Is64     bool
}

// AddrType returns the type of an address within the limits.
func (l Limits) AddrType() ValType {
	if l.Is64 {
		return I64
	}
	return I32
}
