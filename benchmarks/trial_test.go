package main

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"wasm-outline/internal/slice"
	"wasm-outline/internal/testing/testenv"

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

func TestTrialsGoOnOnlyForWideIntervals(t *testing.T) {
	var asked [][]int
	trial := func(open []int) ([]time.Duration, error) {
		asked = append(asked, append([]int(nil), open...))
		variants := []time.Duration{110, 100 + 2*time.Duration(len(asked)%2)} // a steady one, and a noisy one
		return append([]time.Duration{100}, slice.Map(open, func(i int) time.Duration { return variants[i] })...), nil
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

func TestATrialNoticesOtherOutput(t *testing.T) {
	testenv.Tool(t, "taskset")
	b, sqlite, altered := alteredSQLite(t)
	_, err := b.trial(t.Context(), liftoff, sqlite, []string{sqlite.input.path, altered})
	assert.ErrorContains(t, err, altered+": it gives other output")
}

func TestEveryEngineGivesTheSameOutputAfterOutlining(t *testing.T) {
	needCorpus(t)
	for _, tool := range []string{"taskset", "clang", "gcc", "bun", "firefox-esr"} {
		testenv.Tool(t, tool)
	}
	testenv.NodeModules(t, "@bjorn3/browser_wasi_shim")
	b := newBench(t)
	b.only = []string{"wasi-lisp"}
	c, err := b.compare(t.Context(), b.workloads, smallest)
	require.NoError(t, err)
	r := c.results[0]
	require.Positive(t, r.outputs[0].Helpers)
	for _, e := range engines {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			e.warmUps = 1
			times, err := b.trial(t.Context(), e, r.subject, []string{r.input.path, r.outputs[0].path})
			require.NoError(t, err)
			assert.Positive(t, times[1])
		})
	}
}
