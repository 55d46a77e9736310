package heat

// Unsigned arithmetic that saturates.

import (
	"math"
	"math/bits"
)

// scale returns x * numerator / denominator, where the denominator is not 0.
func scale(x, numerator, denominator uint64) uint64 {
	hi, lo := bits.Mul64(x, numerator)
	if hi >= denominator {
		return math.MaxUint64
	}
	quotient, _ := bits.Div64(hi, lo, denominator)
	return quotient
}

func addCapped(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }

func sum(values []uint64) (total uint64) {
	for _, v := range values {
		total = addCapped(total, v)
	}
	return total
}

// A ratio is a factor with 32 bits after the point.
type ratio uint64

// stretch returns the factor that brings the work of runs to a target.
func stretch(runs []run, target uint64) ratio { return ratio(scale(target, 1<<32, max(1, work(runs)))) }

func (r ratio) times(h Heat) uint64 {
	hi, lo := bits.Mul64(uint64(r), uint64(h))
	return hi<<32 | lo>>32
}

func toHeat(x uint64) Heat { return Heat(min(x, math.MaxUint32)) }

// A level is a base-2 logarithm in fixed point, so that factors add and powers
// multiply. Between powers of two it is linear, which errs by at most 6%.
type level int32

const (
	levelBits       = 8
	doubling  level = 1 << levelBits
)

// log returns the level of x, taking 0 for 1.
func log(x uint64) level {
	x = max(x, 1)
	whole := bits.Len64(x) - 1
	topBits := x << (63 - whole) >> (63 - levelBits) // the leading one, and then the fraction
	return level(whole-1)*doubling + level(topBits)
}

func (l level) squareRoot() level { return l / 2 }

func (l level) fourthRoot() level { return l / 4 }

// exp undoes log. It gives 0 below level 0, and l must be less than 56 doublings.
func (l level) exp() uint64 {
	if l < 0 {
		return 0
	}
	whole, fraction := l/doubling, l%doubling
	return uint64(doubling+fraction) << whole >> levelBits
}
