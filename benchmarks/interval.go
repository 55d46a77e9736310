package main

import (
	"fmt"
	"math"

	"wasm-outline/internal/slice"
)

// An estimate is a ratio of two times, with its 95% confidence interval. Both
// are logarithms, so the interval is the same on either side.
type estimate struct {
	logRatio  float64
	halfWidth float64
}

// estimateOf takes two or more independent measurements of one ratio.
func estimateOf(ratios []float64) estimate {
	logs := slice.Map(ratios, math.Log)
	centre, n := mean(logs), float64(len(logs))
	variance := sum(slice.Map(logs, func(x float64) float64 { return (x - centre) * (x - centre) })) / (n - 1)
	return estimate{centre, studentT(len(logs)-1) * math.Sqrt(variance/n)}
}

// studentT returns the 97.5th percentile of Student's t distribution.
func studentT(degreesOfFreedom int) float64 {
	exact := []float64{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228}
	if degreesOfFreedom <= len(exact) {
		return exact[degreesOfFreedom-1]
	}
	// From there on, the first terms of its expansion about the normal distribution are within 0.002.
	inverse := 1 / float64(degreesOfFreedom)
	return 1.960 + 2.372*inverse + 2.822*inverse*inverse
}

// geometricMeanOf combines the independent estimates of several workloads.
func geometricMeanOf(estimates []estimate) estimate {
	squares := slice.Map(estimates, func(e estimate) float64 { return e.halfWidth * e.halfWidth })
	return estimate{
		logRatio:  mean(slice.Map(estimates, func(e estimate) float64 { return e.logRatio })),
		halfWidth: math.Sqrt(sum(squares)) / float64(len(estimates)),
	}
}

func (e estimate) ratio() float64 { return math.Exp(e.logRatio) }

// String gives the change, and the interval's wider side in percentage points.
func (e estimate) String() string {
	return fmt.Sprintf("%s ±%.1f", change(e.ratio()), 100*e.ratio()*math.Expm1(e.halfWidth))
}
