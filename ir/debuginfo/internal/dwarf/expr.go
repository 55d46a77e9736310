package dwarf

// Location expressions (DWARF 5, section 7.7.1). They name WebAssembly's locals
// by index. A piece of an expression that names a local which is gone becomes
// empty, which debuggers show as "optimised out".

import (
	"encoding/binary"

	"wasm-outline/ir/debuginfo/internal/codemap"
)

// reads is a set of the kinds of state that an expression reads and a site changes.
type reads uint8

const (
	readsLocal reads = 1 << iota
	readsStack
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
	case 0x03:
		return "a", true
	case 0x08, 0x09, 0x15, 0x94, 0x95:
		return "1", true
	case 0x0a, 0x0b, opBra, opSkip, 0x98:
		return "2", true
	case 0x0c, 0x0d, 0x99, 0xfa:
		return "4", true
	case 0x0e, 0x0f:
		return "8", true
	case 0x10, 0x11, 0x23, 0x90, opFbreg, opPiece, 0xa1, 0xa2, 0xa8, 0xa9, 0xf7, 0xf9, 0xfb, 0xfc:
		return "u", true
	case 0x92, opBitPiece, 0xa5, 0xf5:
		return "uu", true
	case 0x9a:
		return "r", true
	case 0xa0, 0xf2:
		return "ru", true
	case 0x9e, opEntryValue, opGNUEntryValue:
		return "B", true
	case 0xa4, 0xf4:
		return "ub", true
	case 0xa6, 0xa7, 0xf6:
		return "1u", true
	case 0x06, opNop, 0x97, 0x9b, 0x9c, 0x9f, 0xe0, 0xf0:
		return "", true
	}
	if 0x70 <= op && op <= 0x8f {
		return "u", true
	}
	return "", 0x12 <= op && op < 0x70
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

// moveExpr returns what an expression becomes, in scratch space, and what that
// reads. It is empty if nothing is left or the expression cannot be read.
func (u *unit) moveExpr(expr []byte, s scope) ([]byte, reads) {
	c, b := cursor{data: expr}, u.expr[:0]
	var used, pieceUses reads
	var piece int // where the current one begins in b
	var lost, anyLeft, resized, branches bool
	endPiece := func() {
		if lost {
			b, resized = b[:piece], true
		} else {
			used, anyLeft = used|pieceUses, anyLeft || len(b) > piece
		}
		lost, pieceUses = false, 0
	}
	for c.more() {
		start := c.pos
		op := byte(c.fixed(1))
		if op == opWasmLocation {
			size := len(b)
			var r reads
			var ok bool
			b, r, ok = appendWasmLocation(b, &c, s.f)
			lost, pieceUses = lost || !ok || r&s.unsafe != 0, pieceUses|r
			resized = resized || len(b)-size != c.pos-start
			continue
		}
		u.skipOperands(&c, op)
		switch op {
		case opPiece, opBitPiece:
			endPiece()
			piece = len(b) + c.pos - start
		case opFbreg:
			lost = lost || s.noFrame
		case opBra, opSkip:
			branches = true
		case opEntryValue, opGNUEntryValue:
			// It holds an expression of its own, whose locals stay only if all do.
			lost = lost || s.f == nil || s.f.Locals != nil
		}
		b = append(b, expr[start:c.pos]...)
	}
	endPiece()
	if u.expr = b; c.err != nil || !anyLeft || branches && resized {
		return nil, 0
	}
	return b, used
}

// appendWasmLocation rewrites a DW_OP_WASM_location, whose operands c is at. It
// reports whether the place still exists.
func appendWasmLocation(b []byte, c *cursor, f *codemap.Func) (_ []byte, r reads, ok bool) {
	start := c.pos
	b = append(b, opWasmLocation)
	switch c.uleb() {
	case wasmLocal:
		index := c.uleb()
		if f != nil && f.Locals != nil {
			if index >= uint64(len(f.Locals)) || f.Locals[index] == codemap.Gone {
				return b, readsLocal, false
			}
			index = uint64(f.Locals[index])
		}
		return binary.AppendUvarint(append(b, wasmLocal), index), readsLocal, f != nil
	case wasmStack:
		c.uleb()
		r = readsStack
	case wasmGlobal:
		c.uleb()
	case wasmGlobalFixed:
		c.fixed(4)
	default:
		c.fail("unknown kind of WebAssembly location")
	}
	return append(b, c.data[start:c.pos]...), r, r == 0 || f != nil
}

// maxPaddedLength is the longest LEB128 integer that all readers accept.
const maxPaddedLength = 9

// patchExpr rewrites an expression within an entry, and reports whether anything
// is left of it. One that has shrunk gets a padded length, and then as many
// DW_OP_nop as it still needs. One that has grown has no room, and is dropped.
func (u *unit) patchExpr(v value, s scope) bool {
	old := u.c.data[v.end-int(v.n) : v.end]
	expr, _ := u.moveExpr(old, s)
	if len(expr) > len(old) {
		expr = nil
	}
	b := u.patched[v.at:v.end]
	header := len(b) - len(old)
	if isLEB(v.form) && len(expr) < len(old) {
		header = max(header, min(len(b)-len(expr), maxPaddedLength))
		putULEB(b[:header], uint64(len(b)-header))
	}
	for i := header; i < len(b)-len(expr); i++ {
		b[i] = opNop
	}
	copy(b[len(b)-len(expr):], expr)
	return len(expr) > 0
}
