package table

// A quick model of a compressor: greedy LZ77, and literals that are priced by how often
// they came lately. It prices each byte, which a real compressor cannot.

import (
	"encoding/binary"
	"math/bits"

	"wasm-outline/internal/scratch"
	"wasm-outline/outline/internal/cost"
)

// Prices are integers, so that every machine chooses alike.
const (
	bit       = cost.LogScale
	bytePrice = 8 * bit
)

const (
	hashedBytes, minMatch  = 4, 3
	maxProbes, maxHashBits = 16, 20
	// A match takes these bits, and more for its length and for any new distance.
	matchBits, repeatBits = 4, 3
	// memory is how many literals are counted. They are simply the last ones, so that an edit
	// changes no price far from it, and the next release finds the same tables.
	memory = 256
)

// An estimator is scratch space. What it has priced before does not change its answers.
type estimator struct {
	verbatim bool
	// onMatch, if set, is told of each match.
	onMatch func(at int, m match)

	data []byte
	// latest has, by hash, the last place with that hash, and earlier has the one before
	// each place. Both count from 1.
	latest, earlier []int32
	literals        frequencies
	// prices has the price of each byte of the data. A match's is shared among its bytes.
	prices []int32
}

type match struct {
	distance, length, price int
}

// price returns what some data would take.
func (e *estimator) price(data []byte) (total int) {
	e.data, e.literals = data, frequencies{}
	e.latest = scratch.Zeroed(e.latest, 1<<min(bits.Len(uint(len(data))), maxHashBits))
	e.earlier, e.prices = scratch.Resize(e.earlier, len(data)), scratch.Resize(e.prices, len(data))
	for at, lastDistance := 0, 1; at < len(data); {
		m := e.bestMatch(at, lastDistance)
		if m.length == 0 {
			m = match{length: 1, price: e.literalPrice(at)}
			e.literals.add(data[at])
		} else {
			lastDistance = m.distance
			if e.onMatch != nil {
				e.onMatch(at, m)
			}
		}
		for i := range m.length {
			e.prices[at+i] = int32(m.price*(i+1)/m.length - m.price*i/m.length)
			e.remember(at + i)
		}
		at, total = at+m.length, total+m.price
	}
	return total
}

// bucket returns the entry of latest for a place, or nil near the end of the data.
func (e *estimator) bucket(at int) *int32 {
	const goldenRatio32 = 2654435761
	if at+hashedBytes > len(e.data) {
		return nil
	}
	hash := binary.LittleEndian.Uint32(e.data[at:]) * goldenRatio32 >> (32 - maxHashBits)
	return &e.latest[int(hash)&(len(e.latest)-1)]
}

func (e *estimator) remember(at int) {
	if latest := e.bucket(at); latest != nil {
		e.earlier[at], *latest = *latest, int32(at+1)
	}
}

// bestMatch returns the match that saves most against literals, or one of length 0.
func (e *estimator) bestMatch(at, lastDistance int) (best match) {
	const pricedBytes = 32 // each further one counts as a bit
	bestSaving := 0
	for _, distance := range [...]int{lastDistance, 1, e.longestDistance(at)} {
		length := e.matchLength(at, distance)
		if length < minMatch {
			continue
		}
		size := matchBits + bits.Len(uint(distance))
		if distance == lastDistance {
			size = repeatBits
		}
		m := match{distance, length, (size + bits.Len(uint(length))) * bit}
		saving := max(length-pricedBytes, 0)*bit - m.price
		for i := range min(length, pricedBytes) {
			saving += e.literalPrice(at + i)
		}
		if saving > bestSaving {
			best, bestSaving = m, saving
		}
	}
	return best
}

// longestDistance returns the distance of the longest match among a few, or 0.
func (e *estimator) longestDistance(at int) (distance int) {
	latest := e.bucket(at)
	if latest == nil {
		return 0
	}
	longest, place := 0, int(*latest)-1
	for probes := 0; place >= 0 && probes < maxProbes && at+longest < len(e.data); probes++ {
		if e.data[place+longest] == e.data[at+longest] {
			if length := e.matchLength(at, at-place); length > longest {
				longest, distance = length, at-place
			}
		}
		place = int(e.earlier[place]) - 1
	}
	return distance
}

func (e *estimator) matchLength(at, distance int) (length int) {
	if distance == 0 || distance > at {
		return 0
	}
	for at+length < len(e.data) && e.data[at+length] == e.data[at+length-distance] {
		length++
	}
	return length
}

func (e *estimator) literalPrice(at int) int {
	if e.verbatim {
		return bytePrice
	}
	return e.literals.price(e.data[at])
}

// frequencies counts the literals that came lately.
type frequencies struct {
	counts [256]uint16
	ring   [memory]byte
	total  int // that ever came
}

// price starts out as if each byte had come an eighth of a time, and zero four times.
func (f *frequencies) price(b byte) int {
	const eighths, zeroEighths = 8, 32
	const least = bit * 3 / 4 // a Huffman code takes a whole bit, but for a run
	seen := int(f.counts[b])*eighths + 1
	if b == 0 {
		seen += zeroEighths
	}
	return max(cost.Log2(min(f.total, memory)*eighths+len(f.counts)+zeroEighths)-cost.Log2(seen), least)
}

func (f *frequencies) add(b byte) {
	oldest := &f.ring[f.total%memory]
	if f.total >= memory {
		f.counts[*oldest]--
	}
	f.counts[b]++
	*oldest, f.total = b, f.total+1
}
