package interp

import (
	"encoding/binary"
	"fmt"
	"math"

	"wasm-outline/ir"
)

// A Value is a number, a vector or a reference. A reference to a function or an
// object means something only in the Store that it came from.
type Value struct {
	Type ir.ValType // of a reference: its static type, see Instance.Canonical
	Bits uint64     // a number's bits, zero-extended; a vector's low half; 0 for null
	High uint64     // a vector's high half
}

// I32 returns an i32.
func I32(n int32) Value { return Value{Type: ir.I32, Bits: uint64(uint32(n))} }

// I64 returns an i64.
func I64(n int64) Value { return Value{Type: ir.I64, Bits: uint64(n)} }

// F32 returns an f32. For an exact NaN, fill in a Value.
func F32(f float32) Value { return Value{Type: ir.F32, Bits: uint64(math.Float32bits(f))} }

// F64 returns an f64.
func F64(f float64) Value { return Value{Type: ir.F64, Bits: math.Float64bits(f)} }

// V128 returns the vector with these bytes in memory order.
func V128(b [16]byte) Value { return readSlot(b[:]).value(ir.V128) }

// Null returns the null reference of a heap type.
func Null(h ir.HeapType) Value { return Value{Type: ir.Ref(h, true)} }

// Host returns the host's reference number n, as an externref. It may also be
// passed as an anyref.
func Host(n uint32) Value { return Value{Type: ir.ExternRef, Bits: makeRef(RefHost, n)} }

// I31 returns an i31ref with the low 31 bits of n.
func I31(n uint32) Value { return Value{Type: ir.I31Ref, Bits: makeRef(RefI31, n&math.MaxInt32)} }

// Bytes returns a vector's bytes in memory order.
func (v Value) Bytes() (b [16]byte) {
	v.slot().write(b[:])
	return b
}

// RefKind says what a reference points to. Converting between externref and
// anyref keeps it.
type RefKind uint8

// The kinds of reference.
const (
	RefNull RefKind = iota
	RefI31
	RefHost
	RefFunc
	RefStruct
	RefArray
	RefException
)

// String returns the kind as the specification's scripts spell it after "ref.".
func (k RefKind) String() string {
	return [...]string{"null", "i31", "host", "func", "struct", "array", "exn"}[k]
}

// Kind returns what the reference v points to.
func (v Value) Kind() RefKind { return kindOf(v.Bits) }

// String returns v much as the text format writes a constant.
func (v Value) String() string {
	switch v.Type {
	case ir.I32:
		return fmt.Sprintf("(i32.const %d)", int32(v.Bits))
	case ir.I64:
		return fmt.Sprintf("(i64.const %d)", int64(v.Bits))
	case ir.F32:
		return "(f32.const " + floatText(float64(f32(v.Bits)), v.Bits>>31, v.Bits&(1<<23-1)) + ")"
	case ir.F64:
		return "(f64.const " + floatText(f64(v.Bits), v.Bits>>63, v.Bits&(1<<52-1)) + ")"
	case ir.V128:
		return fmt.Sprintf("(v128.const i64x2 %#x %#x)", v.Bits, v.High)
	}
	if k := v.Kind(); k == RefI31 || k == RefHost {
		return fmt.Sprintf("(ref.%s %d)", k, uint32(v.Bits))
	}
	return fmt.Sprintf("(ref.%s)", v.Kind())
}

func floatText(f float64, sign, fraction uint64) string {
	switch minus := "-"[:sign&1]; {
	case math.IsNaN(f):
		return fmt.Sprintf("%snan:%#x", minus, fraction)
	case math.IsInf(f, 0):
		return minus + "inf"
	}
	return fmt.Sprint(f)
}

// A slot holds a value without its type, so that one move suits every type. Only
// a vector uses hi, which otherwise holds anything. An i32 or f32 is zero-extended.
type slot struct{ lo, hi uint64 }

func (v Value) slot() slot {
	if v.Type == ir.I32 || v.Type == ir.F32 {
		return slot{lo: uint64(uint32(v.Bits))}
	}
	return slot{v.Bits, v.High}
}

func (s slot) value(t ir.ValType) Value {
	if t != ir.V128 {
		s.hi = 0
	}
	return Value{t, s.lo, s.hi}
}

// readSlot reads up to 16 little-endian bytes.
func readSlot(b []byte) slot {
	var all [16]byte
	copy(all[:], b)
	return slot{binary.LittleEndian.Uint64(all[:]), binary.LittleEndian.Uint64(all[8:])}
}

// write fills b, of up to 16 bytes, with the low bytes of s.
func (s slot) write(b []byte) {
	var all [16]byte
	binary.LittleEndian.PutUint64(all[:], s.lo)
	binary.LittleEndian.PutUint64(all[8:], s.hi)
	copy(b, all[:])
}

// A reference is 0, or refMark, a kind and an index. The collector cannot tell
// numbers from references, and the mark makes it rare for one to look like the other.
const refMark = 0xa5c3e1 << 40

func makeRef(k RefKind, index uint32) uint64 { return refMark | uint64(k)<<32 | uint64(index) }

func kindOf(ref uint64) RefKind { return RefKind(ref >> 32) }
