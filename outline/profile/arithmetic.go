package profile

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

func toHeat(x uint64) Heat { return Heat(min(x, math.MaxUint32)) }
