package pack

// The coder of unpackers/golomb.wat. It packs each region by itself, in place: the
// stream ends where the unpacked bytes do, and the unpacker must never overtake it.

import (
	"context"
	"math"
	"math/bits"
)

const (
	// maxGolombAddress keeps the address of a bit within 32 bits.
	maxGolombAddress = 1 << 29
	// The order is how many bits every offset has.
	usualOrder, maxOrder = 6, 12
	// maxGolombRun keeps a length within the 57 bits that are read at once.
	maxGolombRun = 1<<27 - 1
	// golombCallBytes is about what one more region costs: three constants and a call.
	golombCallBytes = 16
)

// About how many instructions the unpacker runs for each token, beyond those for its bytes.
const literalsInstrs, repeatInstrs, matchInstrs = 96, 86, 146

// golombPrices returns the prices for n bytes. The weight is the price of 16 instructions.
func golombPrices(n, order int, weight int32) *prices {
	work := func(instrs int32) int32 { return instrs * weight / 16 }
	p := &prices{
		literals:  make([]uint16, n),
		literal:   [2]int32{afterLiteral: 8 * bit, afterMatch: 10*bit + work(literalsInstrs)},
		longerRun: 2 * bit,
		repeat:    bit + work(repeatInstrs),
	}
	for c := range numClasses {
		p.length[c] = gammaBits(leastOf(c)) * bit
		p.offset[afterLiteral][c] = (1+offsetBits(leastOf(c), order))*bit + work(matchInstrs)
	}
	p.offset[afterMatch] = p.offset[afterLiteral]
	return p
}

// bias is added to an offset, so that the least has more than order bits.
func bias(order int) int32 { return 1<<order - 1 }

func offsetBits(offset int32, order int) int32 {
	return gammaBits(offset+bias(order)) - int32(order)
}

// bestOrder returns the order in which the offsets take the fewest bits.
func bestOrder(parses [][]token) (best int) {
	least := int64(math.MaxInt64)
	for order := range maxOrder + 1 {
		total := int64(0)
		for _, tokens := range parses {
			last := int32(0)
			for _, t := range tokens {
				if t.isMatch() && t.offset != last {
					total += int64(offsetBits(t.offset, order))
					last = t.offset
				}
			}
		}
		if total < least {
			best, least = order, total
		}
	}
	return best
}

// parseGolomb parses each text, and once more if another order suits their offsets better.
func parseGolomb(ctx context.Context, texts []*text, weight int32) (parses [][]token, order int, err error) {
	parses, order = make([][]token, len(texts)), usualOrder
	for range 2 {
		for i, t := range texts {
			if parses[i], err = parse(ctx, t, golombPrices(len(t.data), order, weight)); err != nil {
				return nil, 0, err
			}
		}
		parsedFor := order
		if order = bestOrder(parses); order == parsedFor {
			break
		}
	}
	return parses, order, nil
}

// packGolomb returns one packing of all the texts that gain by it, or none if none does.
// The weight is that of golombPrices.
func packGolomb(ctx context.Context, img *image, texts []*text, weight int32) ([]packing, error) {
	parses, order, err := parseGolomb(ctx, texts, weight)
	if err != nil {
		return nil, err
	}
	return writeGolomb(img, texts, parses, order)
}

// writeGolomb is packGolomb for texts that are parsed.
func writeGolomb(img *image, texts []*text, parses [][]token, order int) ([]packing, error) {
	values := map[string]int64{"order": int64(order), "bias": int64(bias(order))}
	s := step{program: "golomb", values: values, turns: turns{}}
	var packed []span
	var streams []run
	// The unpacker reads a whole word at the stream's last byte.
	maxEnd := int64(min(img.size-wordBytes, maxGolombAddress))
	for i, t := range texts {
		w := golombWriter{data: t.data, order: order}
		for _, tok := range bestPrefix(t.data, parses[i], order, maxEnd-int64(t.start)) {
			w.token(tok)
		}
		if w.unpacked-len(w.bytes) <= golombCallBytes {
			continue
		}
		s.turns["number"] += w.tokens + w.offsets
		s.turns["length"] += w.tokens
		s.turns["literals"] += w.literalRuns
		s.turns["copy"] += int64(w.unpacked)

		end := t.start + uint64(w.unpacked)
		streamAt := end - uint64(len(w.bytes))
		s.calls = append(s.calls, []int64{int64(streamAt * 8), int64(t.start), int64(end)})
		packed = append(packed, span{t.start, end})
		streams = append(streams, run{streamAt, w.bytes})
	}
	if len(packed) == 0 {
		return nil, nil
	}
	lastByte := packed[len(packed)-1].end - 1
	p, err := img.packing([]step{s}, img.replace(packed, streams), lastByte+wordBytes-1)
	return []packing{p}, err
}

// bestPrefix returns the tokens up to the match after which the most is saved, within
// room bytes. Nowhere before that is the output further ahead of the stream.
func bestPrefix(data []byte, tokens []token, order int, room int64) []token {
	w := golombWriter{data: data, order: order}
	count, lead := 0, 0
	for i, tok := range tokens {
		w.token(tok)
		if tok.length > maxGolombRun || int64(w.unpacked) > room {
			break
		}
		if tok.isMatch() && w.unpacked-len(w.bytes) >= lead {
			count = i + 1
		}
		lead = max(lead, w.unpacked-w.bits/8)
	}
	return tokens[:count]
}

// A golombWriter writes the stream for some data, token by token.
type golombWriter struct {
	data  []byte
	order int

	bytes      []byte
	bits       int
	unpacked   int // the bytes that the tokens stand for
	last       token
	lastOffset int32

	tokens, offsets, literalRuns int64
}

func (w *golombWriter) token(tok token) {
	isRepeat := tok.offset == w.lastOffset && !w.last.isMatch()
	switch {
	case w.tokens == 0:
	case !tok.isMatch() || isRepeat:
		w.write(0, 1)
	default:
		w.write(1, 1)
		w.number(tok.offset+bias(w.order), w.order)
		w.lastOffset = tok.offset
		w.offsets++
	}
	w.number(tok.length, 0)
	if !tok.isMatch() {
		for _, b := range w.data[w.unpacked:][:tok.length] {
			w.write(uint64(b), 8)
		}
		w.literalRuns++
	}
	w.last = tok
	w.unpacked += int(tok.length)
	w.tokens++
}

// number writes v, which is at least 2^order, as an exponential Golomb code: a zero for
// each further doubling, a one, and the bits below its leading one. Order 0 is Elias gamma.
func (w *golombWriter) number(v int32, order int) {
	lowBits := bits.Len32(uint32(v)) - 1
	zeros := lowBits - order
	w.write(1<<zeros, zeros+1)
	w.write(uint64(v), lowBits)
}

// write appends the n low bits of v, at most 56. A byte is filled from its lowest bit.
func (w *golombWriter) write(v uint64, n int) {
	v &= 1<<n - 1
	if used := w.bits % 8; used > 0 {
		w.bytes[len(w.bytes)-1] |= byte(v << used)
		v >>= 8 - used
	}
	for w.bits += n; 8*len(w.bytes) < w.bits; v >>= 8 {
		w.bytes = append(w.bytes, byte(v))
	}
}
