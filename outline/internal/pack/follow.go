package pack

// Packing for a small patch from the previous release.
//
// A patch copies whole bytes, and a Golomb stream is bits. So a token is of use to a patch
// only if the old stream has it too, and in the same phase: at the same bit of a byte.
// The parser here charges for all other bits. After an edit, it therefore spends a few
// bits on getting back into phase, and then takes the old tokens again.
//
// The adaptive coder cannot do this. Each of its bytes depends on all the tokens: on the
// earlier ones through the model, and on the later ones through the coder's state.

import (
	"bytes"
	"context"
	"math"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/internal/cost"
)

// slackPerMille is how much a small patch may add to the file.
const slackPerMille = 6

// follow replaces the packings by one that is close to the previous release's, if there is
// one that is nearly as small, and as quick as the coder must be.
func (p *Plan) follow(ctx context.Context, m *ir.Module, versions []version) error {
	old, order := readPrevious(p.opts.Previous, 4*uint64(versions[0].img.inputBytes))
	if len(old) == 0 {
		return nil
	}
	saving := func(packed packing) int {
		if l := p.layOutPacked(m, packed, Budget{Room: cost.NoLimits()}); l != nil {
			return l.Saved - packed.unpacker.codeBytes()
		}
		return 0
	}
	fresh := slices.Max(slice.Map(p.packings, saving))
	slack := (len(withoutCustoms(m)) - fresh) * slackPerMille / 1000

	// The previous release had its tables in the form in which more of its tokens are found.
	closest := slices.MaxFunc(versions, func(a, b version) int { return locate(old, a.texts) - locate(old, b.texts) })
	img, texts := closest.img, closest.texts
	locate(old, texts)

	// A lower price on the patch also wins back what earlier updates have added to the file.
	const firstPatchPrice, tries = 8 * bit, 6
	f := follower{order: order, weight: closest.packings[0].weight, patchPrice: firstPatchPrice}
	for range tries {
		parses := make([][]token, len(texts))
		for i, t := range texts {
			if parses[i] = f.parse(ctx, t, hintsFor(t, old)); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		packed, err := writeGolomb(img, texts, parses, order)
		switch {
		case err != nil || len(packed) == 0:
			return err
		case p.opts.Coder == Quick && !packed[0].isQuick(img):
			f.weight += f.weight/2 + firstWeight
		case saving(packed[0]) < fresh-slack:
			f.patchPrice /= 3
		default:
			p.packings = packed
			return nil
		}
	}
	return nil
}

// withoutCustoms returns the bytes that count as shipped, whatever debug information a module has.
func withoutCustoms(m *ir.Module) []byte {
	stripped := *m
	stripped.Customs = nil
	return binary.Encode(&stripped)
}

// A hint is an old token that is valid at some place of a text.
type hint struct {
	token
	phase uint8
	// changedBits is about how many of its bits differ all the same.
	changedBits int32
}

// hintsFor returns the hints at each place of a text.
func hintsFor(t *text, tokens []oldToken) map[int][]hint {
	hints := map[int][]hint{}
	for i := range tokens {
		old := &tokens[i]
		at := old.address + old.shift - int64(t.start)
		add := func(length, offset int64, changedBytes int32) {
			if at < 0 || length < 1 || at+length > int64(len(t.data)) || offset > min(at, maxOffset) {
				return
			}
			now := t.data[at:][:length]
			if !old.isMatch() {
				changedBytes = countChanged(old.bytes, now)
			} else if offset < 1 || !bytes.HasPrefix(t.data[at-offset:], now) {
				return
			}
			h := hint{token{int32(length), int32(offset)}, old.phase, 8 * changedBytes}
			hints[int(at)] = append(hints[int(at)], h)
		}
		length, offset := int64(old.length), int64(old.offset)
		add(length, offset, 0)
		// An insertion or a deletion may lie between a match and its source, or within a run.
		if old.isMatch() {
			if moved := movedOffset(tokens, old); moved != offset {
				add(length, moved, 1)
			}
		} else if i+1 < len(tokens) && tokens[i+1].shift != old.shift {
			// The bound keeps the work linear.
			add(min(length+tokens[i+1].shift-old.shift, 4*length, maxGolombRun), 0, 0)
		}
	}
	return hints
}

// countChanged counts the literals that are not where they were, from either end of their run.
func countChanged(before, now []byte) int32 {
	changed, growth := 0, len(now)-len(before)
	for i, b := range now {
		isKept := i < len(before) && before[i] == b || i >= growth && before[i-growth] == b
		if !isKept {
			changed++
		}
	}
	return int32(changed)
}

// A path is some tokens from the start of a text.
type path struct {
	price      int64 // 0 if there is no such path
	before     *path
	last       token
	lastOffset int32
	// copiedBits are those of the last token that a patch can copy.
	copiedBits int32
	phase      uint8
}

// paths are the cheapest to one place, by their phase and by afterLiteral or afterMatch.
type paths [8][2]path

// A follower finds the tokens with the least sum of size, time and patch.
type follower struct {
	order  int
	weight int32 // as for golombPrices
	// patchPrice is that of a bit in the patch.
	patchPrice int64
	ahead      []*paths // by place
}

// parse returns the tokens of a text, or none if it is cancelled.
func (f *follower) parse(ctx context.Context, t *text, hints map[int][]hint) (tokens []token) {
	f.ahead = make([]*paths, len(t.data)+1)
	// The first token has no flag, and begins as if after a match.
	f.ahead[0] = &paths{7: {afterMatch: {price: 1, last: token{offset: 1}, phase: 7}}}
	longEnd := 0 // within a long match, only hints are tried
	for at := range t.data {
		if at%blockBytes == 0 && ctx.Err() != nil {
			return nil
		}
		here, matches := f.take(at), t.matchesAt(at)
		for _, h := range hints[at] {
			for _, from := range here {
				f.offer(from, at, h.token, &h)
			}
		}
		if at < longEnd {
			continue
		}
		if n := len(matches); n > 0 && matches[n-1].length == longMatch {
			offset := matches[n-1].offset
			matches = []token{{t.lengthAt(at, offset, maxLength), offset}}
			longEnd = at + int(matches[0].length)
		}
		// A match of one byte saves nothing, but in noise there is no other way into phase.
		near := t.data[max(at-maxPairOffset, 0):at]
		if i := bytes.LastIndexByte(near, t.data[at]); i >= 0 {
			matches = append([]token{{1, int32(len(near) - i)}}, matches...)
		}
		for _, from := range here {
			f.step(t, from, at, matches)
		}
	}
	best := &path{price: math.MaxInt64}
	for _, p := range f.take(len(t.data)) {
		if p.price < best.price {
			best = p
		}
	}
	for ; best.before != nil; best = best.before {
		tokens = append(tokens, best.last)
	}
	slices.Reverse(tokens)
	return tokens
}

// take returns the paths to a place. It copies them, so that each is freed once it leads nowhere.
func (f *follower) take(at int) (here []*path) {
	if f.ahead[at] == nil {
		return nil
	}
	for _, pair := range f.ahead[at] {
		for _, p := range pair {
			if p.price > 0 {
				here = append(here, new(p))
			}
		}
	}
	f.ahead[at] = nil
	return here
}

// step offers a literal, the last offset and some matches as the next token of a path.
func (f *follower) step(t *text, from *path, at int, matches []token) {
	f.offer(from, at, token{length: 1}, nil)
	if !from.last.isMatch() && from.lastOffset > 0 {
		if length := t.lengthAt(at, from.lastOffset, longMatch); length > 0 {
			f.offer(from, at, token{length, from.lastOffset}, nil)
		}
	}
	length := int32(1)
	for _, m := range matches {
		for ; length <= m.length; length++ {
			if length > shortLengths {
				length = m.length
			}
			f.offer(from, at, token{length, m.offset}, nil)
		}
	}
}

// offer extends a path by a token, which may be that of a hint.
func (f *follower) offer(from *path, at int, tok token, h *hint) {
	next := path{before: from, last: tok, lastOffset: tok.offset}
	size, instrs, after := 1+gammaBits(tok.length), int32(repeatInstrs), afterMatch
	lostBits := int32(0)
	switch {
	case !tok.isMatch() && !from.last.isMatch():
		next.before, next.last.length = from.before, from.last.length+tok.length
		size, instrs = gammaBits(next.last.length)-gammaBits(from.last.length), 0
		// The length comes first. If it takes more bits, the literals so far fall out of phase.
		if size%8 == 0 {
			next.copiedBits = from.copiedBits
		} else {
			lostBits = from.copiedBits
		}
	case !tok.isMatch():
		instrs = literalsInstrs
	case from.last.isMatch() || tok.offset != from.lastOffset:
		size, instrs = size+offsetBits(tok.offset, f.order), matchInstrs
	}
	if !tok.isMatch() {
		size, after, next.lastOffset = size+8*tok.length, afterLiteral, from.lastOffset
	}
	next.phase = (from.phase + uint8(size)) % 8

	patchBits := size
	if h != nil && h.phase == next.phase {
		patchBits = min(h.changedBits, size)
	}
	next.copiedBits += size - patchBits
	price := int64(size)*bit + int64(instrs*f.weight/16) + (int64(patchBits)+int64(lostBits))*f.patchPrice
	next.price = from.price + price

	to := at + int(tok.length)
	if f.ahead[to] == nil {
		f.ahead[to] = new(paths)
	}
	if known := &f.ahead[to][next.phase][after]; known.price == 0 || next.price < known.price {
		*known = next
	}
}
