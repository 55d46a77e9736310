package static

// Cutting the data into pieces: at each target, and between two targets where a
// string or a long run of zeros begins or ends.

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"slices"
	"sort"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// A piece is a Piece while it is being made.
type piece struct {
	Piece
	region *region
	end    uint64
	// continues says that nothing points to it, so it is more of the one before.
	continues bool
	pointers  []pointer
}

func (p *piece) bytes() []byte { return p.region.from(p.Address)[:p.end-p.Address] }

// minZeros is the shortest run of zeros that is cut out of other data.
const minZeros = 256

func (c *cutter) cutPieces() {
	cuts := c.cuts()
	c.pieces = make([]piece, 0, len(cuts)+len(c.regions))
	for _, r := range c.byAddress {
		start, pointed := r.start, false
		for ; len(cuts) > 0 && cuts[0] < r.end(); cuts = cuts[1:] {
			if cuts[0] > start {
				c.cutSpan(r, start, cuts[0], pointed)
				start = cuts[0]
			}
			pointed = true
		}
		c.cutSpan(r, start, r.end(), pointed)
	}
	pointers := c.pointers
	for i := range c.pieces {
		p := &c.pieces[i]
		// A word at the start of a region may begin before it.
		first := sort.Search(len(pointers), func(j int) bool { return pointers[j].at+wordBytes > p.Address })
		n := sort.Search(len(pointers), func(j int) bool { return pointers[j].at >= p.end })
		if p.Kind == Numbers && !isSparse(p, n-first) {
			p.pointers = pointers[first:max(first, n)]
		}
		pointers = pointers[n:]
	}
}

// cuts returns the targets, and the end of each packed string that other data follows at once.
func (c *cutter) cuts() []uint64 {
	cuts := c.targets
	for end := range c.sliceEnds.Items() {
		if r := c.find(end); c.packed && r != nil && end >= r.start && r.from(end)[0] != 0 {
			cuts = append(cuts, end)
		}
	}
	return slice.Distinct(cuts)
}

// isSparse reports whether a piece has no more links than chance would put in a large table of numbers.
func isSparse(p *piece, links int) bool {
	const large, bytesPerLink = 8192, 1024
	return len(p.bytes()) >= large && len(p.bytes()) > links*bytesPerLink
}

// cutSpan makes the pieces from one target up to the next.
func (c *cutter) cutSpan(r *region, start, end uint64, pointed bool) {
	previous := Kind("")
	for at := start; at < end || len(r.bytes) == 0 && previous == ""; {
		data := r.from(at)[:end-at]
		kind, text, n := firstPiece(data, at == start && pointed, previous == String)
		if kind == String {
			if zeros := zeroLength(data[n:]); zeros < minZeros {
				n += zeros
			}
		}
		// A string is an object by itself, so what follows it is another.
		continues := at != start && previous != String
		found := Piece{Address: at, Kind: kind, Text: text}
		c.add(piece{Piece: found, region: r, end: at + uint64(n), continues: continues})
		previous = kind
		at += uint64(n)
	}
}

func (c *cutter) add(p piece) {
	p.Segment, p.Span.Start = p.region.inFile(p.Address)
	_, p.Span.End = p.region.inFile(p.end)
	if p.end == p.region.end() {
		p.Span.End = slice.Last(p.region.segments).span.End
	}
	if p.Address == p.region.start {
		p.Segment, p.Span.Start = p.region.segments[0].index, p.region.segments[0].span.Start
	}
	if p.Span.Len() == 0 {
		return // zeros that no segment holds
	}
	if n := len(c.pieces); n > 0 && p.Kind == Compressed && p.Text == "" {
		// What points into the middle of compressed data is no address.
		if last := &c.pieces[n-1]; last.Kind == Compressed && last.region == p.region && last.end == p.Address {
			last.end, last.Span = p.end, ir.Span{Start: last.Span.Start, End: p.Span.End}
			return
		}
	}
	c.pieces = append(c.pieces, p)
}

// firstPiece returns what data begins with, and how many of its bytes that takes.
func firstPiece(data []byte, pointed, afterString bool) (kind Kind, text string, n int) {
	if zeros := zeroLength(data); zeros == len(data) || zeros >= minZeros {
		return Zeros, "", zeros
	}
	if format := compressedFormat(data); format != "" {
		return Compressed, format, len(data)
	}
	if pointed || afterString {
		if text, n := template(data[:min(len(data), maxTemplate)]); n > 0 {
			return String, text, n
		}
	}
	if text, n := leadingString(data, pointed, afterString); n > 0 {
		return String, text, n
	}
	if n := randomLength(data); n > 0 {
		return Compressed, "", n
	}
	n = nextBoundary(data)
	if looksRandom(data[:n]) {
		return Compressed, "", n
	}
	return Numbers, "", n
}

// leadingString returns the string that data begins with, and its bytes, or 0.
func leadingString(data []byte, pointed, afterString bool) (text string, n int) {
	if wide, n := wideText(data); len(wide) >= minText && isWordy(wide) {
		return string(wide), n
	}
	n = textLength(data)
	rest := data[n:]
	alone := zeroLength(rest) == len(rest)
	// A small number in a word of its own looks like a character or two.
	isNumber := len(data)%wordBytes == 0 && n < wordBytes-1
	textFollows := len(rest) > 1 && rest[0] == 0 && textLength(rest[1:min(len(rest), 1+minText)]) >= minShortText
	switch {
	case pointed && alone && !isNumber && (n <= minLooseText || isWordy(data[:n]) || len(rest) > 0):
	case (pointed || afterString) && n >= minText && (alone || rest[0] == 0) && isWordy(data[:n]):
	case afterString && n >= minShortText && textFollows:
	case n >= minLooseText && isWordy(data[:n]):
	default:
		return "", 0
	}
	return string(data[:n]), n
}

// nextBoundary returns where the next string or long run of zeros begins in data.
func nextBoundary(data []byte) int {
	for i := 1; i < len(data); {
		rest := data[i:]
		if rest[0] == 0 {
			zeros := zeroLength(rest)
			if zeros >= minZeros {
				return i
			}
			i += zeros
			continue
		}
		n := textLength(rest)
		if n >= minLooseText && isWordy(rest[:n]) {
			return i
		}
		if n == 1 {
			wide, size := wideText(rest[:min(len(rest), maxChecked)])
			if len(wide) >= minLooseText && isWordy(wide) {
				return i
			}
			n = size
		}
		i += max(1, n)
	}
	return len(data)
}

// pieceAt returns the piece that an address is in, or -1.
func (c *cutter) pieceAt(address uint64) int32 {
	i := sort.Search(len(c.pieces), func(i int) bool { return c.pieces[i].end > address })
	if i == len(c.pieces) {
		return -1
	}
	// An address before a piece counts only in the zeros that lead its region.
	if p := &c.pieces[i]; p.Address > address && (p.Address != p.region.start || c.find(address) == nil) {
		return -1
	}
	return int32(i)
}

// piecesAt returns the pieces that sorted mentions name, each once.
func (c *cutter) piecesAt(mentions []mention) (list []int32) {
	for _, m := range mentions {
		if i := c.pieceAt(m.address); i >= 0 {
			list = append(list, i)
		}
	}
	return slices.Compact(list)
}

// finish links the pieces, and says which are tables of functions or of pointers.
func (c *cutter) finish(t *table) []Piece {
	done := make([]Piece, len(c.pieces))
	for i := range c.pieces {
		p := &c.pieces[i]
		for _, ptr := range p.pointers {
			if to := c.pieceAt(ptr.to); to >= 0 && int(to) != i {
				p.Points = append(p.Points, to)
			}
		}
		if i+1 < len(c.pieces) && c.pieces[i+1].continues {
			p.Points = append(p.Points, int32(i+1))
		}
		p.Points = slice.Distinct(p.Points)
		switch {
		case len(p.Takes) > 0:
			p.Kind = Functions
		case len(p.pointers) > 0 && len(p.pointers)*maxBytesPerPointer >= len(p.bytes()):
			p.Kind = Pointers
		}
		p.Hash, p.Nonzero = c.hash(p, t), len(p.bytes())-bytes.Count(p.bytes(), []byte{0})
		done[i] = p.Piece
		done[i].Placed = !isPrivate(p.Address)
		done[i].Address = p.Address & (1<<privateShift - 1)
	}
	return done
}

// maxBytesPerPointer is how sparse a table of pointers may be.
const maxBytesPerPointer = 64

// hash leaves out the words that may shift, and the padding at the end.
func (c *cutter) hash(p *piece, t *table) uint32 {
	if p.Kind == String {
		return crc32.ChecksumIEEE([]byte(p.Text))
	}
	data := p.bytes()
	if p.Kind == Functions || len(p.pointers) > 0 {
		data = slices.Clone(data)
		for at := p.Address &^ (wordBytes - 1); at < p.end; at += wordBytes {
			word := p.region.word(at)
			if _, isSlot := t.slot(word); c.mayHold(word) || isSlot && p.Kind == Functions {
				clear(data[max(at, p.Address)-p.Address : min(at+wordBytes, p.end)-p.Address])
			}
		}
	}
	return cmp.Or(crc32.ChecksumIEEE(bytes.TrimRight(data, "\x00")), 1)
}
