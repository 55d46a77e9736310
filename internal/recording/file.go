package recording

// The file of block counts. Version 1 is a sequence of little-endian 32-bit words, in
// which a 64-bit value has its low word first. Two words make an item. The header is:
//
//	1 word    the number of words in the file
//	1         the magic bytes "\0wop"
//	1         the version
//	1         the number of functions
//
// A record follows for each defined function, in order:
//
//	2 words   shape: a hash of its opcodes and labels
//	1         flavour: a hash of its local indices, small constants and callees' shapes
//	1         the number of its instructions
//	2         sketch: four 16-bit min-hashes of its runs of six opcodes
//	1         detail: 0 for every path, 1 for the entry and loops, 2 for the entry, 3 for nothing
//	1         the number of its counters, n
//	2n        the counts, in the order of the code
//
// counters.go says where the counters go, and package fingerprint defines the hashes.
// Users keep these files, so every later release must read version 1.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"wasm-outline/internal/fingerprint"
)

const (
	magic         = "\x00wop" // the second word
	formatVersion = 1
	headerItems   = 2
	recordItems   = 4 // before a function's counts

	// Counts are scaled down to this many bits, which leaves room to add them up.
	countBits = 28
)

// A Record is what a file holds of one function.
type Record struct {
	fingerprint.Profile
	detail detail
	Counts []uint64
}

func pair(low, high uint32) uint64 { return uint64(low) | uint64(high)<<32 }

func writeHeader(items []uint64, funcs int) {
	items[0] = pair(uint32(2*len(items)), binary.LittleEndian.Uint32([]byte(magic)))
	items[1] = pair(formatVersion, uint32(funcs))
}

func appendRecord(items []uint64, p fingerprint.Profile, d detail, counters int) []uint64 {
	var sketch uint64
	for i, h := range p.Sketch {
		sketch |= uint64(h) << (16 * i)
	}
	return append(items, p.Shape, pair(p.Flavour, p.Instrs), sketch, pair(uint32(d), uint32(counters)))
}

func hasMagic(data []byte, order binary.ByteOrder) bool {
	return len(data) >= 8 && order.Uint32(data[4:]) == binary.LittleEndian.Uint32([]byte(magic))
}

// readCounts reads a file that has the magic word.
func readCounts(data []byte) ([]Record, error) {
	le := binary.LittleEndian
	if size := 4 * uint64(le.Uint32(data)); size != uint64(len(data)) || size < 8*headerItems || size%8 != 0 {
		return nil, fmt.Errorf("the profile has %d bytes, but its first word says %d: save every word, as binary",
			len(data), size)
	}
	if version := le.Uint32(data[8:]); version != formatVersion {
		return nil, fmt.Errorf("the profile has format version %d, and this release reads version %d",
			version, formatVersion)
	}
	items := make([]uint64, len(data)/8)
	for i := range items {
		items[i] = le.Uint64(data[8*i:])
	}
	var records []Record
	var allBits uint64
	rest := items[headerItems:]
	for len(rest) > 0 {
		if len(rest) < recordItems || rest[3]>>32 > uint64(len(rest)-recordItems) || detail(rest[3]) >= detailLevels {
			return nil, fmt.Errorf("at byte %d: the profile's record of a function is damaged", len(data)-8*len(rest))
		}
		r := Record{
			Profile: fingerprint.Profile{Shape: rest[0], Flavour: uint32(rest[1]), Instrs: uint32(rest[1] >> 32)},
			detail:  detail(rest[3]),
			Counts:  rest[recordItems:][:rest[3]>>32],
		}
		for i := range r.Sketch {
			r.Sketch[i] = uint16(rest[2] >> (16 * i))
		}
		for _, count := range r.Counts {
			allBits |= count
		}
		records = append(records, r)
		rest = rest[recordItems+len(r.Counts):]
	}
	if funcs := items[1] >> 32; funcs != uint64(len(records)) {
		return nil, fmt.Errorf("at byte 12: the profile is damaged: it declares %d functions and holds %d",
			funcs, len(records))
	}
	if allBits == 0 {
		return nil, errors.New("the profile's counts are all zero: " +
			"save it after the work, from the instance that did it")
	}
	if shift := bits.Len64(allBits) - countBits; shift > 0 {
		for _, r := range records {
			for i, count := range r.Counts {
				r.Counts[i] = max(count>>shift, min(count, 1)) // what ran still ran
			}
		}
	}
	return records, nil
}
