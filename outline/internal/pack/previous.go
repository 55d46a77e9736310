package pack

// The tokens of the previous release's Golomb streams, and where they belong in the new data.

import (
	"math/bits"
	"slices"
	"sort"

	"wasm-outline/ir"
)

// An oldToken is a token of the previous release.
type oldToken struct {
	token
	bytes   []byte // that it stands for
	address int64
	// phase is the length of its stream up to its end, in bits, modulo 8.
	phase uint8
	// context is the bytes on both sides of its start, where there are enough.
	context []byte
	// shift is how far it has moved in the new data.
	shift int64
}

const contextBytes = 16

// readPrevious returns the tokens of a module's Golomb streams, by address, and their order.
// It returns none unless the module seems to unpack at most limit bytes in that way.
func readPrevious(m *ir.Module, limit uint64) (tokens []oldToken, order int) {
	images, _ := readImages(m, Options{})
	if m.Start == nil || len(images) == 0 {
		return nil, 0
	}
	img := &images[largestImage(images)]
	args, order := golombConstants(m)
	for unpackedTo := uint64(0); len(args) >= 3; args = args[3:] {
		streamAt, region := args[0]/8, span{args[1], args[2]}
		isInPlace := unpackedTo <= region.start && region.start <= streamAt && streamAt < region.end
		if !isInPlace || region.size() > min(limit, maxRegionBytes) {
			return nil, 0
		}
		r := golombReader{bytes: img.read(span{streamAt, region.end})}
		tokens = append(tokens, r.tokens(region, order)...)
		unpackedTo, limit = region.end, limit-region.size()
	}
	return tokens, order
}

// golombConstants returns the arguments of the start function's first step, as link
// writes them, and the order, which is the first factor in the unpacker.
func golombConstants(m *ir.Module) (args []uint64, order int) {
	const perCall = 3
	start := m.Funcs[*m.Start].Instrs
	code := start
	if len(start) > perCall && start[perCall].Op == ir.OpCall {
		first := start[perCall]
		code = m.Funcs[first.Index()].Instrs
		end := 0
		for end+perCall < len(start) && start[end+perCall].Op == ir.OpCall && start[end+perCall].Imm == first.Imm {
			end += perCall + 1
		}
		start = start[:end]
	} else {
		start = start[:min(len(start), 2*perCall)] // each goes to a local
	}
	for _, in := range start {
		if in.Op == ir.OpI32Const {
			args = append(args, uint64(uint32(in.Imm)))
		}
	}
	product := slices.IndexFunc(code, func(in ir.Instr) bool { return in.Op == ir.OpI32Mul })
	if product < 1 || code[product-1].Imm > maxOrder {
		return nil, 0
	}
	return args, int(code[product-1].Imm)
}

// A golombReader reads what a golombWriter wrote. Past the end, it reads zeros.
type golombReader struct {
	bytes []byte
	bits  int
}

func (r *golombReader) read(n int) (v int32) {
	for i := range n {
		if r.bits/8 < len(r.bytes) {
			v |= int32(r.bytes[r.bits/8]>>(r.bits%8)&1) << i
		}
		r.bits++
	}
	return v
}

func (r *golombReader) number(order int) int32 {
	lowBits := order
	for lowBits < bits.Len(maxGolombRun) && r.read(1) == 0 {
		lowBits++
	}
	return 1<<lowBits | r.read(lowBits)
}

// tokens unpacks a region. It returns nothing if the stream is not one for that.
func (r *golombReader) tokens(region span, order int) (tokens []oldToken) {
	data := make([]byte, region.size())
	offset, isLiteral := int32(0), false
	for at := 0; at < len(data); {
		isLiteral = !isLiteral
		if at > 0 && r.read(1) == 1 {
			offset, isLiteral = r.number(order)-bias(order), false
		}
		tok := token{length: r.number(0)}
		if !isLiteral {
			tok.offset = offset
		}
		if int(tok.length) > len(data)-at || int(offset) > at || !isLiteral && offset == 0 {
			return nil
		}
		old := oldToken{token: tok, bytes: data[at:][:tok.length], address: int64(region.start) + int64(at)}
		for i := range old.bytes {
			if isLiteral {
				old.bytes[i] = byte(r.read(8))
			} else {
				old.bytes[i] = data[at+i-int(offset)]
			}
		}
		if from := at - contextBytes/2; from >= 0 && from+contextBytes <= len(data) {
			old.context = data[from:][:contextBytes]
		}
		old.phase = uint8(r.bits % 8)
		tokens, at = append(tokens, old), at+len(old.bytes)
	}
	return tokens
}

// locate sets the shift of each token whose context occurs once in the texts. Any other
// token is taken to have moved with the one before it. It returns how many were found.
func locate(tokens []oldToken, texts []*text) (located int) {
	type occurrences struct{ count, address int64 }
	found := map[string]*occurrences{}
	for _, old := range tokens {
		found[string(old.context)] = new(occurrences)
	}
	for _, t := range texts {
		for at := range len(t.data) - contextBytes + 1 {
			if o := found[string(t.data[at:][:contextBytes])]; o != nil {
				o.count, o.address = o.count+1, int64(t.start)+int64(at)+contextBytes/2
			}
		}
	}
	shift := int64(0)
	for i, old := range tokens {
		if o := found[string(old.context)]; o.count == 1 {
			shift, located = o.address-old.address, located+1
		}
		tokens[i].shift = shift
	}
	return located
}

// movedOffset returns the offset from where a match now lies to where its source does.
func movedOffset(tokens []oldToken, match *oldToken) int64 {
	source := match.address - int64(match.offset)
	holder := sort.Search(len(tokens), func(i int) bool { return tokens[i].address > source }) - 1
	return int64(match.offset) + match.shift - tokens[holder].shift
}
