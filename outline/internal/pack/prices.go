package pack

// What the parser expects tokens to cost.

import (
	"math/bits"
	"slices"
)

// bit is the price of one bit. Prices are integers, so that every machine
// chooses alike.
const bit = 64

// Lengths and offsets are priced by class. The numbers of a class have the same top
// three bits, and as many bits below those.
const numClasses = 256

func classOf(v int32) uint8 {
	lowBits := max(bits.Len32(uint32(v))-3, 0)
	return uint8(lowBits<<3 | int(v>>lowBits))
}

// leastOf returns the least number of a class, or 1 if that is more.
func leastOf(class int) int32 {
	topBits, lowBits := int32(class&7), min(class>>3, 27)
	return max(topBits<<lowBits, 1)
}

// prices has the price of each token. Where there are two of a thing, they are indexed
// by afterLiteral and afterMatch.
type prices struct {
	literals []uint16 // by place in the text
	literal  [2]int32 // for saying that a literal comes
	// longerRun is paid when a run of literals reaches 2, 4, 8 and so on.
	longerRun int32
	repeat    int32 // the last offset, which only follows a literal
	offset    [2][numClasses]int32
	length    [numClasses]int32
}

// gammaBits returns the length of a positive number in Elias gamma.
func gammaBits(v int32) int32 {
	return 2*int32(bits.Len32(uint32(v))) - 1
}

// guessPrices returns prices for the adaptive coder's first parse of n bytes.
func guessPrices(n int) *prices {
	p := &prices{literals: slices.Repeat([]uint16{6 * bit}, n), literal: [2]int32{bit / 2, bit}, repeat: 3 * bit}
	for c := range numClasses {
		p.length[c] = gammaBits(leastOf(c)) * bit
		p.offset[afterLiteral][c] = int32(bits.Len32(uint32(leastOf(c)))+6) * bit
	}
	p.offset[afterMatch] = p.offset[afterLiteral]
	return p
}

// priceSamples has what the tokens of one parse really cost.
type priceSamples struct {
	literal [2]samples
	repeat  samples
	offset  [2][numClasses]samples
	length  [numClasses]samples
}

type samples struct {
	sum, count int64
}

func (s *samples) add(price int32) {
	s.sum += int64(price)
	s.count++
}

// update sets a price to the mean of the samples and itself.
func (s *samples) update(price *int32) {
	*price = int32((s.sum + int64(*price)) / (s.count + 1))
}

func (p *prices) learn(seen *priceSamples) {
	seen.repeat.update(&p.repeat)
	for after := range p.literal {
		seen.literal[after].update(&p.literal[after])
		for c := range numClasses {
			seen.offset[after][c].update(&p.offset[after][c])
		}
	}
	for c := range numClasses {
		seen.length[c].update(&p.length[c])
	}
}

// log2 returns the logarithm of a positive number as a price.
func log2(v uint32) int32 {
	// In fixed point, v is 2^whole × (1+f), and log2(1+f) is close to f + f(1-f)(a-bf).
	const one, a, b = 1 << 16, 27_709, 10_223
	whole := int64(bits.Len32(v) - 1)
	f := int64(v)*one>>whole - one
	correction := f * (one - f) / one * (a - b*f/one) / one
	return int32(((whole*one+f+correction)*bit + one/2) / one)
}
