package main

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"wasm-outline/internal/slice"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIntervalsHoldTheTrueRatioNineteenTimesInTwenty(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, trials := range []int{fewestTrials, 6, 12, 40} {
		const experiments = 4000
		held := 0
		for range experiments {
			ratios := make([]float64, trials)
			for i := range ratios {
				ratios[i] = 1.2 * math.Exp(0.02*random.NormFloat64())
			}
			if e := estimateOf(ratios); math.Abs(e.logRatio-math.Log(1.2)) <= e.halfWidth {
				held++
			}
		}
		assert.InDelta(t, 0.95, float64(held)/experiments, 0.012, "%d trials", trials)
	}
}

func TestMeanOfEstimatesIsNarrower(t *testing.T) {
	estimates := []estimate{{math.Log(1), 0.03}, {math.Log(4), 0.04}}
	assert.Equal(t, "+100.0% ±5.1", geometricMeanOf(estimates).String())
}

func TestPairingCancelsASlowSpellAndWeighsJobsByLength(t *testing.T) {
	// The whole second pass is slow, and the variant alone is disturbed in the third.
	input := timeSheet{Times: [][]float64{{30, 60, 30}, {10, 20, 10}}}
	variant := timeSheet{Times: [][]float64{{30, 60, 90}, {14, 28, 50}}}
	assert.InDelta(t, 1.1, variant.over(input), 1e-9)
}

func TestTrialsGoOnOnlyForWideIntervals(t *testing.T) {
	var asked [][]int
	trial := func(open []int) ([]timeSheet, error) {
		asked = append(asked, append([]int(nil), open...))
		times := []float64{110, 100 + 2*float64(len(asked)%2)} // a steady variant, and a noisy one
		sheets := []timeSheet{{Times: [][]float64{{100}}}}
		for _, variant := range open {
			sheets = append(sheets, timeSheet{Times: [][]float64{{times[variant]}}})
		}
		return sheets, nil
	}
	slowdowns, err := (&bench{within: 1.5, budget: time.Hour}).repeatTrials(2, trial)
	require.NoError(t, err)
	assert.Equal(t, [][]int{{0, 1}, {0, 1}, {0, 1}, {1}, {1}}, asked)
	assert.Equal(t, []string{"+10.0% ±0.0", "+1.2% ±1.4"}, slice.Map(slowdowns, estimate.String))

	asked = nil
	_, err = (&bench{within: 1.5}).repeatTrials(2, trial)
	require.NoError(t, err)
	assert.Len(t, asked, fewestTrials, "with no budget")
}

func TestATrialNoticesOtherOutputInAnyCopy(t *testing.T) {
	b, sqlite, altered := alteredSQLite(t)
	onePass := schedule{passes: 1, tierFlag: bothTiers.tierFlag}
	sheets, err := b.trial(t.Context(), onePass, sqlite, []string{sqlite.input.path, sqlite.input.path})
	require.NoError(t, err)
	assert.Len(t, sheets[1].Times[0], 1)

	_, err = b.trial(t.Context(), onePass, sqlite, []string{sqlite.input.path, altered})
	assert.ErrorContains(t, err, altered+": sqlite gives other output")
}
