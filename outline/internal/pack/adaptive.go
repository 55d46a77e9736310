package pack

// The adaptive coder: its parameters, and the search for good ones and for good tokens.
// model.go predicts and codes the bits, and unpackers/adaptive.wat has the format.

import (
	"context"
	"math/big"
	"slices"
)

// The table has a byte for each slot. Contexts that share a slot blur its probability.
const (
	minSlots = 1 << 10
	// maxSlots gives every context of a literal a slot of its own.
	maxSlots = 1<<15 + 1<<8
	// shortSlots is the most that takes two bytes as a constant.
	shortSlots = 1<<13 - 1
)

// From largeTextBytes on, a few bytes of unpacker no longer count, and time does.
const largeTextBytes = 64 << 10

// An adaptive is the coder's parameters.
type adaptive struct {
	slots int // a prime
	// rate is the 64ths of its error by which a probability moves.
	rate int32
}

// packAdaptive packs a text with the table on each side of it that is worth a try. It
// also returns the bytes of the last stream.
func packAdaptive(ctx context.Context, img *image, t *text, s scratch) (_ []packing, streamBytes int, _ error) {
	above, below := min(s.roomAbove(t), maxSlots), min(s.roomBelow(), maxSlots)
	if max(above, below) < minSlots || len(t.data) >= largeTextBytes && isNoise(t.data) {
		return nil, 0, nil
	}
	tokens, err := parse(ctx, t, guessPrices(len(t.data)))
	if err != nil {
		return nil, 0, err
	}
	var packings []packing
	for _, side := range []struct {
		room  int
		above bool
	}{{above, true}, {below, false}} {
		// Below needs more code, so it can win only with a much larger table.
		if side.room < minSlots || !side.above && len(packings) > 0 && below <= above+above/4 {
			continue
		}
		coder := tune(t, tokens, side.room)
		var coded *stream
		if tokens, coded, err = coder.refine(ctx, t, tokens); err != nil {
			return nil, 0, err
		}
		streamBytes = len(coded.bytes)
		placed := s.placeBelow(t, coded, coder.slots)
		if side.above || placed == nil {
			placed = s.placeInMargin(t, tokens, coder, side.above)
		}
		if placed == nil {
			continue
		}
		p, err := placed.packing(img)
		if err != nil {
			return nil, 0, err
		}
		packings = append(packings, p)
	}
	return packings, streamBytes, nil
}

// isNoise reports whether some data is mostly compressed already, by the entropy of the
// bytes in each block. The coder would take longest on such data, and gain least.
func isNoise(data []byte) bool {
	const entropyBlockBytes, noisePrice = 4 << 10, 7.5 * bit
	var price int64
	for block := range slices.Chunk(data, entropyBlockBytes) {
		var counts [256]uint32
		for _, b := range block {
			counts[b]++
		}
		for _, n := range counts {
			price += int64(n) * int64(log2(uint32(len(block)))-log2(max(n, 1)))
		}
	}
	return price > int64(len(data))*noisePrice
}

// tune returns the parameters that suit some tokens, with a table of at most room bytes.
// It takes the best rate, and then tries a few short tables, in each of which other
// contexts collide.
func tune(t *text, tokens []token, room int) adaptive {
	best := adaptive{slots: primeAtMost(room), rate: 4}
	least := best.model(t.data, tokens, nil).price
	try := func(a adaptive, bonus int64) {
		if price := a.model(t.data, tokens, nil).price - bonus; price < least {
			best, least = a, price
		}
	}
	for _, rate := range []int32{2, 3, 5, 6, 8, 10} {
		try(adaptive{best.slots, rate}, 0)
	}
	if len(t.data) >= largeTextBytes {
		return best
	}
	bonus := int64(0)
	if best.slots > shortSlots {
		bonus = 2 * 8 * bit // this constant gets a byte shorter, and often an address does
	}
	slots := min(best.slots, shortSlots+1)
	for range 4 {
		slots = primeAtMost(slots - 1)
		try(adaptive{slots, best.rate}, bonus)
	}
	return best
}

// refine parses a text a few more times, each time at the prices that the last tokens
// had. It returns the tokens with the shortest stream.
func (a adaptive) refine(ctx context.Context, t *text, tokens []token) (best []token, shortest *stream, err error) {
	rounds := 1
	if len(t.data) <= 16<<10 {
		rounds = 3
	} else if len(t.data) < 256<<10 {
		rounds = 2
	}
	prices := guessPrices(len(t.data))
	for round := 0; ; round++ {
		if coded := a.model(t.data, tokens, prices).encode(); best == nil || len(coded.bytes) < len(shortest.bytes) {
			best, shortest = tokens, coded
		}
		if round == rounds {
			return best, shortest, nil
		}
		if tokens, err = parse(ctx, t, prices); err != nil {
			return nil, nil, err
		}
	}
}

// primeAtMost returns the largest prime that is at most n, which is at least 2.
func primeAtMost(n int) int {
	for !big.NewInt(int64(n)).ProbablyPrime(0) { // which is exact for 64 bits
		n--
	}
	return n
}
