package pack

// Where the adaptive coder's stream and table go. It packs one region, and uses the
// scratch space beside it.
//
// With the table above the region, the stream overlaps the region's end. The unpacker
// goes on to unpack zeros over both, so no code has to clear them:
//
//	[ region          |zeros                ]
//	          [ stream  ][ table            ]
//
// A table below the region is cleared by a loop. The stream lies beside the table if it
// fits there, and otherwise overlaps the region's end too.

import (
	"slices"
	"sort"
)

// A scratch is the space on both sides of a region that an unpacker may use.
type scratch struct {
	below, above span
}

const (
	// maxScratchAddress keeps addresses within the unpacker's 32 bits.
	maxScratchAddress = 1 << 31
	// wordBytes is the most that an unpacker reads or writes at a time.
	wordBytes = 8
)

// scratchAround returns the scratch space beside a span, up to the other regions.
func (img *image) scratchAround(regions []span, s span) scratch {
	index := sort.Search(len(regions), func(i int) bool { return regions[i].start >= s.start })
	free := span{img.scratch.start, min(img.scratch.end, maxScratchAddress)}
	if regions[index] != s || s.start < free.start || s.end > maxScratchAddress {
		return scratch{}
	}
	if index > 0 {
		free.start = max(free.start, regions[index-1].end)
	}
	if index+1 < len(regions) {
		free.end = min(free.end, regions[index+1].start)
	}
	return scratch{
		below: span{free.start, max(free.start, min(s.start, free.end))},
		above: span{s.end, max(s.end, free.end)},
	}
}

// margin returns how many zeros are unpacked after a text, so that the stream can end
// among them. Some of a text is a little longer when coded, and the unpacker must
// never write over the part of the stream that it has yet to read.
func (s scratch) margin(t *text) uint64 {
	const least, most, textPerByte = 48, 1 << 14, 64
	return min(least+uint64(len(t.data))/textPerByte, most, s.above.size())
}

func (s scratch) roomAbove(t *text) int { return int(s.above.size() - s.margin(t)) }

// roomBelow leaves one word for rounding, and one at which the clearing loop stops.
func (s scratch) roomBelow() int { return int(s.below.size()) - 2*wordBytes }

// takeBelow returns the address of size bytes at the top of the space below, and the
// step that clears them.
func (s scratch) takeBelow(size int) (uint64, step) {
	words := int64(size+wordBytes-1) / wordBytes
	address := s.below.end - uint64(words*wordBytes)
	return address, step{
		program: "clear",
		values:  map[string]int64{"scratch": int64(address) - wordBytes, "size": words * wordBytes},
		turns:   turns{"clear": words},
	}
}

// A placement is a stream, and where its unpacker finds everything.
type placement struct {
	*stream
	streamAt, tableAt uint64
	unpacked          span
	cleanUp           []step
}

// placeBelow puts the stream and the table below the text. It returns nil if they do not fit.
func (s scratch) placeBelow(t *text, coded *stream, tableBytes int) *placement {
	size := len(coded.bytes) + tableBytes
	if size > s.roomBelow() {
		return nil
	}
	address, clearing := s.takeBelow(size)
	return &placement{coded, address, address + uint64(len(coded.bytes)), t.span(), []step{clearing}}
}

// placeInMargin ends the stream in the margin after the text. It returns nil if the
// unpacker would overtake the stream.
func (s scratch) placeInMargin(t *text, tokens []token, coder adaptive, tableAbove bool) *placement {
	const minZeros = 2 // a literal, and a match that repeats it
	if s.margin(t) < minZeros {
		return nil
	}
	streamEnd := s.above.start + s.margin(t)
	p := &placement{tableAt: streamEnd, unpacked: span{t.start, streamEnd}}
	if tableAbove {
		p.unpacked.end += uint64(coder.slots)
	} else {
		address, clearing := s.takeBelow(coder.slots)
		p.tableAt, p.cleanUp = address, []step{clearing}
	}
	zeros := int32(p.unpacked.end - s.above.start)
	tokens = append(appendLiterals(slices.Clone(tokens), 1), token{length: zeros - 1, offset: 1})
	p.stream = coder.model(append(slices.Clip(t.data), 0), tokens, nil).encode()
	if uint64(p.lead+len(p.bytes)) >= streamEnd-t.start {
		return nil
	}
	p.streamAt = streamEnd - uint64(len(p.bytes))
	return p
}

// packing links the unpacker for these addresses.
func (p *placement) packing(img *image) (packing, error) {
	p.values["start"], p.values["end"] = int64(p.unpacked.start), int64(p.unpacked.end)
	p.values["unread"], p.values["table"] = int64(p.streamAt)-1, int64(p.tableAt)
	runs := img.replace([]span{p.unpacked}, []run{{p.streamAt, p.bytes}})
	return img.packing(append([]step{p.step}, p.cleanUp...), runs, p.unpacked.end-1)
}
