// Package gzipshare says how much of a gzip file stands for each part of its
// contents, by reading the DEFLATE stream without expanding it.
//
// A literal's bits are charged to its byte, and a match's evenly to the bytes
// that it copies. A block's header is charged to the block's bytes in proportion
// to their bits, and the file's header and trailer to the first byte.
//
// https://www.rfc-editor.org/rfc/rfc1951
package gzipshare

import "math/bits"

const (
	headerBytes, trailerBytes = 10, 8
	// Bits are counted in 1/256, as a match divides its own among its bytes.
	fractionBits = 8
)

// Before returns, for each offset in the contents, the compressed bytes that
// stand for all before it. The offsets must be sorted. The results never fall,
// and run from 0 at the start of the contents to len(file) at their end.
//
// The file must come from a compressor in this program, with no optional fields.
func Before(file []byte, offsets []uint32) []int {
	w := walker{bitReader: bitReader{data: file[headerBytes:]}, offsets: offsets}
	for last := false; !last; {
		last = w.block()
	}
	before := make([]int, len(offsets))
	for i, offset := range offsets {
		switch {
		case offset == 0:
		case i < len(w.costs):
			before[i] = headerBytes + trailerBytes + int(w.costs[i]>>fractionBits/8)
		default:
			before[i] = len(file)
		}
	}
	return before
}

// A walker passes through the stream and its contents together.
type walker struct {
	bitReader
	offset  uint32   // in the contents
	offsets []uint32 // those that lie ahead
	costs   []uint64 // of those that lie behind

	literals, distances huffman
}

// The types of block.
const stored, fixed, dynamic = 0, 1, 2

// block reads a block, and reports whether it is the last.
func (w *walker) block() (last bool) {
	start, first := w.next, len(w.costs)
	last = w.read(1) == 1
	kind, length := w.read(2), uint32(0)
	switch kind {
	case stored:
		w.next = (w.next + 7) &^ 7 // to the next byte
		length = w.read(16)
		w.read(16) // its complement
	case fixed:
		w.fixedCodes()
	case dynamic:
		w.dynamicCodes()
	}
	body := w.next
	if kind == stored {
		w.next += 8 * uint64(length)
		w.charge(body, length)
	} else {
		w.symbols()
	}
	// Stretch the costs in the body over the whole block.
	end := w.next
	for i := first; i < len(w.costs); i++ {
		high, low := bits.Mul64(w.costs[i]-body<<fractionBits, end-start)
		stretched, _ := bits.Div64(high, low, end-body)
		w.costs[i] = start<<fractionBits + stretched
	}
	return last
}

// charge spreads the bits since start over the next length bytes.
func (w *walker) charge(start uint64, length uint32) {
	for len(w.offsets) > 0 && w.offsets[0] < w.offset+length {
		spent := (w.next - start) << fractionBits
		w.costs = append(w.costs, start<<fractionBits+spent*uint64(w.offsets[0]-w.offset)/uint64(length))
		w.offsets = w.offsets[1:]
	}
	w.offset += length
}

const (
	endOfBlock      = 256
	literalSymbols  = 288
	distanceSymbols = 32
	shortestMatch   = 3
	longestMatch    = 258
)

func (w *walker) symbols() {
	for {
		start := w.next
		symbol := w.literals.decode(&w.bitReader)
		if symbol == endOfBlock {
			return
		}
		length := uint32(1)
		if symbol > endOfBlock {
			length = w.matchLength(symbol - endOfBlock - 1)
			// Each pair of distance symbols after the first two has one more extra bit.
			w.read(max(1, w.distances.decode(&w.bitReader)/2) - 1)
		}
		w.charge(start, length)
	}
}

// matchLength reads the extra bits of the n-th length symbol. After the first
// eight, each four have one more.
func (w *walker) matchLength(n uint32) uint32 {
	const plain, longest = 8, 28
	switch {
	case n < plain:
		return shortestMatch + n
	case n == longest:
		return longestMatch
	}
	extra := n/4 - 1
	return shortestMatch + (4+n%4)<<extra + w.read(extra)
}

func (w *walker) fixedCodes() {
	var lengths []uint8
	for _, run := range [...]struct{ symbols, bits uint8 }{{144, 8}, {112, 9}, {24, 7}, {8, 8}, {distanceSymbols, 5}} {
		for range run.symbols {
			lengths = append(lengths, run.bits)
		}
	}
	w.literals.build(lengths[:literalSymbols])
	w.distances.build(lengths[literalSymbols:])
}

// dynamicCodes reads the code lengths of a block, which are coded themselves.
func (w *walker) dynamicCodes() {
	const repeatLast, fewZeros, manyZeros = 16, 17, 18
	literals := w.read(5) + endOfBlock + 1
	distances := w.read(5) + 1
	order := [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	var ofLengths [len(order)]uint8
	for _, symbol := range order[:w.read(4)+4] {
		ofLengths[symbol] = uint8(w.read(3))
	}
	w.literals.build(ofLengths[:])

	lengths := make([]uint8, 0, literalSymbols+distanceSymbols)
	for len(lengths) < int(literals+distances) {
		var length uint8
		var times uint32
		switch symbol := w.literals.decode(&w.bitReader); symbol {
		case repeatLast:
			length, times = lengths[len(lengths)-1], 3+w.read(2)
		case fewZeros:
			times = 3 + w.read(3)
		case manyZeros:
			times = 11 + w.read(7)
		default:
			length, times = uint8(symbol), 1
		}
		for range times {
			lengths = append(lengths, length)
		}
	}
	w.literals.build(lengths[:literals])
	w.distances.build(lengths[literals:])
}
