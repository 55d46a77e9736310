package gzipshare

// Bits and prefix codes, as DEFLATE packs them: from the low end of each byte.

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"wasm-outline/internal/scratch"
)

// A bitReader may look at the eight bytes after the stream, which gzip's trailer provides.
type bitReader struct {
	data []byte
	next uint64 // in bits
}

// peek returns at least the next 32 bits.
func (r *bitReader) peek() uint32 {
	return uint32(binary.LittleEndian.Uint64(r.data[r.next/8:]) >> (r.next % 8))
}

func (r *bitReader) read(n uint32) uint32 {
	v := r.peek() & (1<<n - 1)
	r.next += uint64(n)
	return v
}

const (
	longestCode = 15
	lengthBits  = 4 // of a table entry; the symbol is above them
)

// A huffman has an entry for each string of bits as long as its longest code.
type huffman struct{ table []uint16 }

// build makes the canonical code that gives each symbol its length. Length 0 is no code.
func (h *huffman) build(lengths []uint8) {
	var count, next [longestCode + 1]uint16
	for _, n := range lengths {
		count[n]++
	}
	for n := 2; n <= longestCode; n++ {
		next[n] = (next[n-1] + count[n-1]) << 1
	}
	entries := 1 << slices.Max(lengths)
	h.table = scratch.Resize(h.table, entries)
	for symbol, n := range lengths {
		if n == 0 {
			continue
		}
		for i := int(bits.Reverse16(next[n]) >> (16 - n)); i < entries; i += 1 << n {
			h.table[i] = uint16(symbol)<<lengthBits | uint16(n)
		}
		next[n]++
	}
}

func (h *huffman) decode(r *bitReader) uint32 {
	entry := h.table[r.peek()&uint32(len(h.table)-1)]
	r.next += uint64(entry & (1<<lengthBits - 1))
	return uint32(entry >> lengthBits)
}
