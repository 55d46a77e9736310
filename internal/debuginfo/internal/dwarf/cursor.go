package dwarf

// DWARF's primitive values, read and written.

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
)

// A cursor reads a section. Its first error sticks: after it, reads return zero.
type cursor struct {
	section string
	data    []byte // the section up to the end of what may be read
	pos     int
	err     error
}

func newCursor(section string, data []byte, offset uint64) cursor {
	c := cursor{section: section, data: data}
	c.skip(offset)
	return c
}

func (c *cursor) more() bool { return c.pos < len(c.data) }

func (c *cursor) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf("%s, offset %#x: %s", c.section, c.pos, fmt.Sprintf(format, args...))
	}
	c.pos = len(c.data)
}

// adopt makes another cursor's error, if it has one, c's own.
func (c *cursor) adopt(other *cursor) {
	if c.err == nil && other.err != nil {
		c.err, c.pos = other.err, len(c.data)
	}
}

// skip returns the next n bytes, or nil if there are fewer.
func (c *cursor) skip(n uint64) []byte {
	if n > uint64(len(c.data)-c.pos) {
		c.fail("unexpected end")
		return nil
	}
	c.pos += int(n)
	return c.data[c.pos-int(n) : c.pos]
}

// fixed reads a little-endian integer. Of one over 8 bytes it returns the low part.
func (c *cursor) fixed(size int) (v uint64) {
	b := c.skip(uint64(size))
	if len(b) == 4 {
		return uint64(binary.LittleEndian.Uint32(b))
	}
	for i, x := range b {
		v |= uint64(x) << (8 * i)
	}
	return v
}

// uleb reads a LEB128 integer, which may be padded to any length.
func (c *cursor) uleb() (v uint64) {
	for shift := uint(0); c.pos < len(c.data); shift += 7 {
		b := c.data[c.pos]
		c.pos++
		v |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return v
		}
	}
	c.fail("unexpected end")
	return 0
}

func (c *cursor) sleb() int64 {
	start := c.pos
	v := c.uleb()
	if spare := 64 - 7*(c.pos-start); spare > 0 && spare < 64 {
		return int64(v) << spare >> spare
	}
	return int64(v)
}

// string reads text up to a zero byte, and that byte.
func (c *cursor) string() []byte {
	text, _, _ := bytes.Cut(c.data[c.pos:], []byte{0})
	c.skip(uint64(len(text) + 1))
	return text
}

// contribution reads an initial length. It returns a cursor for the bytes that
// the length covers, and the size of offsets in them.
func (c *cursor) contribution() (part cursor, offsetSize int) {
	length, offsetSize := c.fixed(4), 4
	if length == math.MaxUint32 {
		length, offsetSize = c.fixed(8), 8
	}
	start := c.pos
	c.skip(length)
	if c.err != nil {
		return *c, offsetSize
	}
	return cursor{section: c.section, data: c.data[:c.pos], pos: start}, offsetSize
}

// lengthSize returns the number of bytes in an initial length.
func lengthSize(offsetSize int) int { return 2*offsetSize - 4 }

func appendLength(b []byte, length, offsetSize int) []byte {
	if offsetSize == 8 {
		b = appendFixed(b, math.MaxUint32, 4)
	}
	return appendFixed(b, uint64(length), offsetSize)
}

func appendFixed(b []byte, v uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(b, v)[:len(b)+size]
}

func putFixed(b []byte, v uint64) {
	for i := range b {
		b[i] = byte(v >> (8 * i))
	}
}

// putULEB fills b with a LEB128 integer, padded as need be.
func putULEB(b []byte, v uint64) {
	for i := range b {
		b[i] = byte(v>>(7*i)) | 0x80
	}
	b[len(b)-1] &= 0x7f
}
