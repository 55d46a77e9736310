// Package binary reads and writes WebAssembly's binary format.
//
// Decoding checks only that a file is well-formed; package validate checks the
// rest. Encoding a decoded module gives back the same bytes, except that padded
// integers and long spellings of types come out in their shortest form, and an
// empty group of imports is left out.
//
// https://webassembly.github.io/spec/core/binary/
package binary

import (
	"fmt"
	"unicode/utf8"

	"wasm-outline/internal/proposal"
	"wasm-outline/ir"
)

// An Error says where and why a file is malformed.
type Error struct {
	Offset int
	Cause  string
}

func (e *Error) Error() string { return fmt.Sprintf("offset %#x: %s", e.Offset, e.Cause) }

// A Reader reads the format's primitive values. Its first error sticks: after
// it, every read returns zero, so a caller checks Err once at the end.
type Reader struct {
	data []byte // the file up to the end of what may be read
	pos  int
	err  error

	sections, entries int // read so far
}

// NewReader reads data[start:]. Errors give offsets in data.
func NewReader(data []byte, start int) *Reader { return &Reader{data: data, pos: start} }

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

// Pos returns the offset of the next byte.
func (r *Reader) Pos() int { return r.pos }

// Len returns the number of bytes left, which is zero after an error.
func (r *Reader) Len() int { return len(r.data) - r.pos }

// Fail records an error at an offset, unless there is one already.
func (r *Reader) Fail(offset int, format string, args ...any) {
	if r.err == nil {
		r.err = &Error{offset, fmt.Sprintf(format, args...)}
	}
	r.pos = len(r.data)
}

// refuse fails on an encoding that is part of a proposal or, if that is empty, has some fault.
func (r *Reader) refuse(offset int, p proposal.Proposal, fault, format string, args ...any) {
	if what := fmt.Sprintf(format, args...); p != "" {
		r.Fail(offset, "%s", p.Refusal(what))
	} else {
		r.Fail(offset, "%s %s", fault, what)
	}
}

// only returns p if it applies, and otherwise none.
func only(applies bool, p proposal.Proposal) proposal.Proposal {
	if applies {
		return p
	}
	return ""
}

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if r.pos >= len(r.data) {
		r.Fail(r.pos, "unexpected end")
		return 0
	}
	r.pos++
	return r.data[r.pos-1]
}

func (r *Reader) peek() byte {
	if r.pos >= len(r.data) {
		return 0
	}
	return r.data[r.pos]
}

// Bytes reads n bytes without copying them. It returns nil if there are fewer.
func (r *Reader) Bytes(n uint32) []byte {
	if uint64(n) > uint64(r.Len()) {
		r.Fail(r.pos, "unexpected end: %d bytes needed, %d left", n, r.Len())
		return nil
	}
	r.pos += int(n)
	return r.data[r.pos-int(n) : r.pos : r.pos]
}

// Rest reads all the bytes that are left.
func (r *Reader) Rest() []byte { return r.Bytes(uint32(r.Len())) }

// U32 reads an unsigned LEB128 integer of at most 32 bits.
func (r *Reader) U32() uint32 {
	if r.pos < len(r.data) && r.data[r.pos] < 0x80 {
		r.pos++
		return uint32(r.data[r.pos-1])
	}
	return uint32(r.leb(32, false))
}

// U64 reads an unsigned LEB128 integer of at most 64 bits.
func (r *Reader) U64() uint64 { return r.leb(64, false) }

func (r *Reader) leb(bits uint, signed bool) uint64 {
	start := r.pos
	var v uint64
	for shift := uint(0); r.pos < len(r.data); shift += 7 {
		b := r.data[r.pos]
		r.pos++
		v |= uint64(b&0x7f) << shift
		if left := bits - shift; left <= 7 {
			// In the last byte, the bits beyond the width must be zero or repeat the sign.
			if signed {
				left--
			}
			if spare := b >> left; b >= 0x80 {
				r.Fail(start, "integer representation too long")
				return 0
			} else if spare != 0 && (!signed || spare != 0x7f>>left) {
				r.Fail(start, "integer too large")
				return 0
			}
		}
		if b < 0x80 {
			if signed && b&0x40 != 0 {
				v |= ^uint64(0) << (shift + 7)
			}
			return v
		}
	}
	r.Fail(r.pos, "unexpected end")
	return 0
}

// Count reads the length of a vector of things that take a byte or more each,
// so the result is safe to allocate by.
func (r *Reader) Count(things string, limit int) int {
	start := r.pos
	n := uint64(r.U32())
	switch {
	case n > uint64(r.Len()):
		r.Fail(start, "unexpected end: %d %s claimed, %d bytes left", n, things, r.Len())
	case n > uint64(limit):
		r.Fail(start, "%d %s are more than the limit of %d", n, things, limit)
	case n > uint64(ir.MaxEntries-r.entries):
		r.Fail(start, "%d more %s pass the limit of %d entries in all", n, things, ir.MaxEntries)
	default:
		r.entries += int(n)
		return int(n)
	}
	return 0
}

// Name reads a UTF-8 string.
func (r *Reader) Name() string {
	start := r.pos
	b := r.Bytes(r.U32())
	if !utf8.Valid(b) {
		r.Fail(start, "malformed UTF-8 encoding")
		return ""
	}
	return string(b)
}

// Sized reads a size and calls read, which sees just that many bytes and must
// use them all.
func (r *Reader) Sized(what string, read func()) {
	start := r.pos
	size := r.U32()
	if uint64(size) > uint64(r.Len()) {
		r.Fail(start, "unexpected end: %s claims %d bytes, %d are left", what, size, r.Len())
	}
	if r.err != nil {
		return
	}
	whole := r.data
	r.data = whole[:r.pos+int(size)]
	read()
	if r.Len() > 0 {
		r.Fail(r.pos, "%s has %d bytes left over", what, r.Len())
	}
	if r.err == nil {
		r.data = whole
	}
}

// Section reads the header of a module's or a component's section, with the name of
// a custom one. It calls read as [Reader.Sized] does, on what follows.
func (r *Reader) Section(what string, read func(ir.Section)) {
	start := r.pos
	if r.sections == ir.MaxSections {
		r.Fail(start, "more than the limit of %d sections", ir.MaxSections)
	}
	r.sections++
	s := ir.Section{ID: ir.SectionID(r.Byte())}
	r.Sized(what, func() {
		s.Start, s.Payload, s.End = uint32(start), uint32(r.pos), uint32(len(r.data))
		if s.ID == ir.CustomSection {
			s.Name = r.Name()
		}
		read(s)
	})
}

// vector reads a counted list. It grows as items arrive, because an item in
// memory can be a hundred times its size in the file.
func vector[T any](r *Reader, list []T, things string, limit int, item func() T) []T {
	n := r.Count(things, limit)
	if list == nil && n > 0 {
		list = make([]T, 0, min(n, 1<<16))
	}
	for ; n > 0 && r.err == nil; n-- {
		list = append(list, item())
	}
	return list
}
