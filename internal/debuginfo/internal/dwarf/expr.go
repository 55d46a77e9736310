package dwarf

// Location expressions (DWARF 5, section 7.7.1). They name WebAssembly's locals
// by index. A piece of an expression that names a local which no slot holds
// becomes empty, which debuggers show as "optimised out".

import (
	"encoding/binary"

	"wasm-outline/internal/debuginfo/internal/frame"
	"wasm-outline/ir"
)

const (
	opBra           = 0x28
	opSkip          = 0x2f
	opFbreg         = 0x91
	opPiece         = 0x93
	opNop           = 0x96
	opBitPiece      = 0x9d
	opEntryValue    = 0xa3
	opWasmLocation  = 0xed
	opGNUEntryValue = 0xf3
)

// What DW_OP_WASM_location names.
const (
	wasmLocal = iota
	wasmGlobal
	wasmStack
	wasmGlobalFixed
)

// operands returns a letter for each operand of an operation: a digit for that
// many bytes, a for an address, r for a reference to an entry, u for a LEB128
// integer, and b or B for a block behind a length of one byte or a LEB128 one.
func operands(op byte) (letters string, known bool) {
	switch op {
	case 0x03: // addr
		return "a", true
	case 0x08, 0x09, 0x15, 0x94, 0x95: // const1u, const1s, pick, deref_size, xderef_size
		return "1", true
	case 0x0a, 0x0b, opBra, opSkip, 0x98: // const2u, const2s, call2
		return "2", true
	case 0x0c, 0x0d, 0x99, 0xfa: // const4u, const4s, call4, GNU_parameter_ref
		return "4", true
	case 0x0e, 0x0f: // const8u, const8s
		return "8", true
	// constu, consts, plus_uconst, regx, addrx, constx, convert, reinterpret, and their GNU forms
	case 0x10, 0x11, 0x23, 0x90, opFbreg, opPiece, 0xa1, 0xa2, 0xa8, 0xa9, 0xf7, 0xf9, 0xfb, 0xfc:
		return "u", true
	case 0x92, opBitPiece, 0xa5, 0xf5: // bregx, regval_type
		return "uu", true
	case 0x9a: // call_ref
		return "r", true
	case 0xa0, 0xf2: // implicit_pointer
		return "ru", true
	case 0x9e, opEntryValue, opGNUEntryValue: // implicit_value
		return "B", true
	case 0xa4, 0xf4: // const_type
		return "ub", true
	case 0xa6, 0xa7, 0xf6: // deref_type, xderef_type
		return "1u", true
	// deref, push_object_address, form_tls_address, call_frame_cfa, stack_value, GNU_uninit
	case 0x06, opNop, 0x97, 0x9b, 0x9c, 0x9f, 0xe0, 0xf0:
		return "", true
	}
	if 0x70 <= op && op <= 0x8f { // breg0 to breg31
		return "u", true
	}
	return "", 0x12 <= op && op < 0x70 // arithmetic, lit0 to lit31, reg0 to reg31
}

func (u *unit) skipOperands(c *cursor, op byte) {
	letters, known := operands(op)
	if !known {
		c.fail("unknown operation")
	}
	for _, letter := range []byte(letters) {
		switch letter {
		case 'a':
			c.fixed(u.addressSize)
		case 'r':
			c.fixed(u.refSize())
		case 'u':
			c.uleb()
		case 'b':
			c.skip(c.fixed(1))
		case 'B':
			c.skip(c.uleb())
		default:
			c.fixed(int(letter - '0'))
		}
	}
}

// moveExpr returns what an expression becomes at a mark, in scratch space, and the
// next mark at which that may change. It is empty if nothing is left of it or it
// cannot be read.
func (u *unit) moveExpr(expr []byte, s scope, mark int) (moved []byte, until int) {
	c := cursor{data: expr}
	u.expr, until = u.expr[:0], frame.Forever
	var piece int // where the current one begins
	var lost, anyLeft, resized, branches bool
	endPiece := func() {
		if lost {
			u.expr, resized, lost = u.expr[:piece], true, false
		}
		anyLeft = anyLeft || len(u.expr) > piece
	}
	for c.more() {
		start, size := c.pos, len(u.expr)
		op := byte(c.fixed(1))
		if op == opWasmLocation {
			exists, next := u.moveWasmLocation(&c, s, mark)
			lost, until = lost || !exists, min(until, next)
			resized = resized || len(u.expr)-size != c.pos-start
			continue
		}
		u.skipOperands(&c, op)
		switch op {
		case opPiece, opBitPiece:
			endPiece()
			piece = len(u.expr) + c.pos - start
		case opFbreg:
			lost = lost || s.noFrame
		case opBra, opSkip:
			branches = true
		}
		u.expr = append(u.expr, expr[start:c.pos]...)
	}
	endPiece()
	if c.err != nil || !anyLeft || branches && resized {
		return nil, until
	}
	return u.expr, until
}

// moveWasmLocation rewrites a DW_OP_WASM_location, whose operands c is at. It
// reports whether the place exists at a mark, and until which mark that is so.
// One within a DW_OP_entry_value needs no change, since parameters arrive where they did.
func (u *unit) moveWasmLocation(c *cursor, s scope, mark int) (exists bool, until int) {
	kind := c.uleb()
	if kind == wasmGlobalFixed {
		u.expr = appendFixed(append(u.expr, opWasmLocation, wasmGlobalFixed), c.fixed(4), 4)
		return true, frame.Forever
	}
	index := c.uleb()
	switch {
	case kind == wasmGlobal:
		exists, until = true, frame.Forever
	case kind > wasmGlobalFixed:
		c.fail("unknown kind of WebAssembly location")
		fallthrough
	case index >= ir.MaxModuleBytes || !u.compare(s.f):
		return false, frame.Forever
	case kind == wasmStack:
		_, exists, until = u.comparer.SameStack().At(mark)
	case kind == wasmLocal:
		var slot uint32
		slot, exists, until = u.comparer.Stays(uint32(index)).At(mark)
		index = uint64(slot)
	}
	u.expr = binary.AppendUvarint(append(u.expr, opWasmLocation, byte(kind)), index)
	if s.straddled && kind != wasmGlobal {
		return false, mark
	}
	return exists, until
}

// maxPaddedLength is the longest LEB128 integer that all readers accept.
const maxPaddedLength = 9

// patchExpr puts an expression in the place of one that is at least as long. It
// pads the length, and then adds as many DW_OP_nop as it still needs.
func (u *unit) patchExpr(v value, expr []byte) {
	b := u.patched[v.at:v.end]
	header := len(b) - int(v.n)
	if isLEB(v.form) && len(expr) < int(v.n) {
		header = max(header, min(len(b)-len(expr), maxPaddedLength))
		putULEB(b[:header], uint64(len(b)-header))
	}
	for i := header; i < len(b)-len(expr); i++ {
		b[i] = opNop
	}
	copy(b[len(b)-len(expr):], expr)
}
