package search

// How the size depends on the weight. Against the logarithm of the weight, the
// log-odds of the share that is saved lie close to a straight line, so two or three
// attempts find the weight for a size. All is in integers, to be the same on any machine.

import "wasm-outline/outline/internal/cost"

// Weights run from 1 to 2^24, in steps of a quarter of a doubling. The step below those is for the weight 0.
const (
	stepsPerDoubling = 4
	freeStep         = -1
	maxStep          = 24 * stepsPerDoubling
)

func weightAt(step int) int64 {
	if step <= freeStep {
		return 0
	}
	return int64(stepsPerDoubling+step%stepsPerDoubling) << (step / stepsPerDoubling) / stepsPerDoubling
}

// A sample is the size at a step. The step above maxStep stands for no change.
type sample struct{ step, size int }

// The line that fits the corpus: half of the saving is lost at halfStep, and the
// odds double in stepsPerOdds.
const (
	halfStep     = 26
	stepsPerOdds = 6
)

// A curve runs between two sizes.
type curve struct{ least, most int }

// curveThrough estimates the least size from a sample, unless that is at freeStep.
func curveThrough(s sample, most int) curve {
	const oneStep = 8 * stepsPerDoubling // stands for odds of 1
	if s.step == freeStep {
		return curve{s.size, most}
	}
	odds := weightAt(oneStep + (s.step-halfStep)*stepsPerDoubling/stepsPerOdds)
	return curve{s.size - int(int64(most-s.size)*odds/weightAt(oneStep)), most}
}

// logOdds rises with the size.
func (c curve) logOdds(size int) int { return cost.Log2(size-c.least) - cost.Log2(c.most-size) }

// slack returns the bytes below a wanted size that are not worth another attempt.
func (c curve) slack() int {
	const share = 20 // of the whole saving
	return (c.most - c.least) / share
}

// guess returns a step between two samples at which the size should be just below wanted.
func (c curve) guess(fitting, tooLarge sample, wanted int) int {
	goal := c.logOdds(wanted)
	from := func(s sample) int { return s.step + (goal-c.logOdds(s.size))*stepsPerOdds/cost.LogScale }
	var step int
	switch knowsLow, knowsHigh := fitting.step > freeStep, tooLarge.step <= maxStep; {
	case knowsLow && knowsHigh:
		low, high := c.logOdds(fitting.size), c.logOdds(tooLarge.size)
		step = fitting.step + (goal-low)*(tooLarge.step-fitting.step)/max(high-low, 1)
	case knowsLow:
		step = from(fitting)
	case knowsHigh:
		step = from(tooLarge)
	default:
		step = halfStep + goal*stepsPerOdds/cost.LogScale
	}
	return min(max(step, fitting.step+1), tooLarge.step-1)
}
