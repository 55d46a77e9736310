package verify

// The arena: a stretch of memory that a trial fills with small integers, the
// constants of the function that it calls, and pointers into the arena itself.
// It thus passes for almost any data structure.

import (
	"bytes"
	"encoding/binary"
	"math"

	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

const (
	arenaBytes = interp.ChunkSize // pointers go to the first half
	// arenaMargin is left above the arena, for code that runs on past it.
	arenaMargin = 3 * arenaBytes
)

// findArena returns the last place in the first memory that holds only zeros,
// which is seldom in use, or else the memory's end. It also makes a buffer of its size.
func (s *side) findArena() (address uint64, buffer []byte) {
	data := s.inst.Memories[0].Bytes()
	buffer = make([]byte, min(len(data), arenaBytes))
	for at := (len(data) - arenaBytes - arenaMargin) &^ (interp.ChunkSize - 1); at >= 0; at -= interp.ChunkSize {
		if isZero(data[at : at+arenaBytes]) {
			return uint64(at), buffer
		}
	}
	return uint64(len(data)-len(buffer)) &^ 7, buffer
}

// isZero is for at most a chunk.
func isZero(b []byte) bool {
	var zeros [interp.ChunkSize]byte
	return bytes.Equal(b, zeros[:len(b)])
}

// A load is what an instruction read as a type.
type load struct {
	access
	t     ir.ValType
	value uint64
}

// scramble returns a plan that should take the same path as old, with other data.
// The memory that gets a call far is mostly zeros and small integers, which as floats
// are next to zero too. On such data a wrong computation often gives the right result.
func (p *planner) scramble(old plan, data []load) (_ plan, changed bool) {
	const floatBytes = 4 // of a vector's lane
	varied := p.copyOf(old)
	set := func(at access, value uint64) {
		if _, inArena := varied.arenaOffset(at, p.arena); inArena || len(varied.patches) < maxPatches {
			p.write(&varied, patch{at, value})
			changed = true
		}
	}
	for _, l := range data {
		_, inArena := varied.arenaOffset(l.access, p.arena)
		isPointer := l.value-p.arena < arenaBytes
		switch {
		case !inArena && l.value != 0: // the module's own data
		case l.t == ir.F64:
			set(l.access, math.Float64bits(p.plainFloat()))
		case l.t == ir.F32, l.t == ir.V128 && l.width >= floatBytes:
			for lane := 0; lane < l.width; lane += floatBytes {
				set(access{l.address + uint64(lane), floatBytes}, interp.F32(float32(p.plainFloat())).Bits)
			}
		case inArena && !isPointer && p.oneIn(2):
			set(l.access, 1+uint64(p.below(math.MaxUint8)))
		}
	}
	return varied, changed
}

// Drawing each word of an arena from a source would be slow. So the words are picked from a
// palette of a few hundred, one for each mix, most of which are drawn only once.
type palettes map[mix]*palette

const (
	paletteSize = 256 // a byte picks from it
	// So many of a palette's words are drawn again for each arena, besides its constants.
	paletteTurnover = 4
	// packedWords are the words of one arena in packedOneIn that get a value in each byte.
	packedWords = paletteSize / 4
	packedOneIn = 4
)

// A palette has the kinds of integer in the order and proportions of its mix.
type palette [paletteSize]uint64

func (ps palettes) fill(arena []byte, from source, is64 bool) {
	words := *ps.refresh(&from)
	const perSixteenth = paletteSize / mixParts
	constants := words[perSixteenth*(from.mix.zeros+from.mix.small):][:perSixteenth*from.mix.constants]
	for i := range constants {
		constants[i] = from.constant(from.Uint64())
	}
	if from.below(packedOneIn) == 0 {
		for range packedWords {
			picks, word := from.Uint64(), uint64(0)
			for shift := 0; shift < 64; shift += 8 {
				word |= words[byte(picks>>shift)] & 0xff << shift
			}
			words[from.below(paletteSize)] = word
		}
	}
	le := binary.LittleEndian
	if is64 {
		for ; len(arena) >= 8; arena = arena[8:] {
			le.PutUint64(arena, words[byte(from.Uint64())])
		}
		return
	}
	for ; len(arena) >= 32; arena = arena[32:] {
		picks := from.Uint64()
		for i := range 8 {
			le.PutUint32(arena[4*i:], uint32(words[byte(picks>>(8*i))]))
		}
	}
}

// refresh returns the palette for a source, with a few words drawn again.
func (ps palettes) refresh(from *source) *palette {
	redraw := func(p *palette, i int) { p[i] = from.integerOfKind(uint64(i*mixParts/paletteSize), from.Uint64()) }
	p := ps[from.mix]
	if p == nil {
		p = new(palette)
		for i := range p {
			redraw(p, i)
		}
		ps[from.mix] = p
	}
	for range paletteTurnover {
		redraw(p, from.below(paletteSize))
	}
	return p
}
