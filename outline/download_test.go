package outline_test

// The compressed size, and the cost model's predictions.

import (
	"bytes"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/compress"
	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
)

func TestTheSampleShrinksAfterCompression(t *testing.T) {
	t.Parallel()
	module := sample(t)
	byDefault := run(t, module, outline.Options{})
	assert.Less(t, byDefault.After.Gzip, byDefault.Before.Gzip*975/1000)
	assert.Less(t, brotliSize(byDefault.Module), brotliSize(module)*99/100)

	assert.Less(t, run(t, module, outline.Options{Objective: outline.Gzip, Renumber: true}).After.Gzip,
		byDefault.After.Gzip)
	r := run(t, module, outline.Options{Objective: outline.Brotli, Renumber: true})
	assert.Equal(t, brotliSize(module), r.Before.Brotli)
	assert.Equal(t, brotliSize(r.Module), r.After.Brotli)
	assert.Less(t, r.After.Brotli, brotliSize(byDefault.Module))
}

func TestAnObjectiveNeverCompressesWorse(t *testing.T) {
	for seed := range uint64(10) {
		module := binary.Encode(gen.Module(seed, gen.All))
		assert.LessOrEqual(t, brotliSize(run(t, module, outline.Options{Objective: outline.Brotli}).Module),
			brotliSize(module))
		r := run(t, module, outline.Options{Objective: outline.Gzip})
		assert.True(t, bytes.Equal(module, r.Module) || r.After.Gzip < r.Before.Gzip)
	}
}

// withText returns a module with text in its data, made of a few hundred words.
func withText(t *testing.T, module []byte, seed uint64, size int) []byte {
	random := rand.New(rand.NewPCG(seed, 1))
	var text []byte
	for len(text) < size {
		word := rand.New(rand.NewPCG(uint64(random.ExpFloat64()*100), 2))
		for range 2 + word.IntN(8) {
			text = append(text, byte('a'+word.IntN(26)))
		}
		text = append(text, ' ', byte(random.ExpFloat64()*30))
	}
	m := decode(t, module)
	m.Customs, m.Datas = nil, append(m.Datas, ir.Data{Mode: ir.Passive, Bytes: text})
	return binary.Encode(m)
}

// Where data is most of a module, brotli's size at level 11 moves by luck.
func TestADownloadNeverGrowsAndAnObjectiveNeverLoses(t *testing.T) {
	t.Parallel()
	modules := [][]byte{fault(t, "brotli-grows.wasm")}
	for seed := range uint64(3) {
		modules = append(modules, withText(t, binary.Encode(gen.Module(seed, gen.All)), seed, 110_000))
	}
	for i, module := range modules {
		byDefault := run(t, module, outline.Options{})
		size := brotliSize(byDefault.Module)
		assert.LessOrEqual(t, size, brotliSize(module), "module %d", i)
		brotli := run(t, module, outline.Options{Objective: outline.Brotli, Renumber: true})
		assert.LessOrEqual(t, brotli.After.Brotli, size, "module %d", i)
		gzip := run(t, module, outline.Options{Objective: outline.Gzip, Renumber: true})
		assert.LessOrEqual(t, gzip.After.Gzip, byDefault.After.Gzip, "module %d", i)
	}
}

// Its functions differ by chance, so that a compressor finds all that there is.
func TestTheDefaultSaysWhenItHeldBack(t *testing.T) {
	module := fault(t, "indirect-recursion.wasm")
	e, err := outline.Explain(t.Context(), module, outline.Options{}, outline.ExplainOptions{})
	require.NoError(t, err)
	assert.Contains(t, strings.Join(e.Notes, "\n"), "compressed size might have grown")
	assert.Less(t, run(t, module, outline.Options{Uncompressed: true}).After.File, e.After.File)
}

// Sizes are the same on every machine, so a test can hold them.
func TestCorpusDownloads(t *testing.T) {
	t.Parallel()
	var gzipSum, brotliSum float64
	names := slices.Sorted(maps.Keys(baseline))
	for _, name := range names {
		module := testenv.Corpus(t, name+".oz")
		output := run(t, module, outline.Options{}).Module
		saving := func(tool string, args ...string) float64 {
			before := testenv.CompressedSize(t, module, tool, args...)
			percent := 100 - 100*float64(testenv.CompressedSize(t, output, tool, args...))/float64(before)
			assert.Positive(t, percent, "%s under %s %v", name, tool, args)
			return percent
		}
		saving("gzip", "-6")
		saving("brotli", "-q", "5")
		gzipSum += saving("gzip", "-9")
		brotliSum += saving("brotli", "-q", "11", "-w", "22")
	}
	assert.GreaterOrEqual(t, gzipSum/float64(len(names)), 5.0)
	assert.GreaterOrEqual(t, brotliSum/float64(len(names)), 2.5)
}

// predictedAndReal returns what the cost model expected of the rounds, and what they saved.
func predictedAndReal(t *testing.T, module []byte, opts outline.Options) (predicted, real int) {
	e, err := outline.Explain(t.Context(), module, opts, outline.ExplainOptions{})
	require.NoError(t, err)
	if i := slices.IndexFunc(e.Passes, func(p outline.PassSaving) bool { return p.Name == "outline" }); i >= 0 {
		real = e.Passes[i].Bytes
	}
	return e.Predicted, real
}

// A slip in the cost model would lose bytes without any other sign.
func TestPredictedSavingIsTheRealOne(t *testing.T) {
	t.Parallel()
	for _, opts := range []outline.Options{{}, {Level: outline.Smallest},
		{Level: outline.Smallest, MultiValue: outline.Enabled}} {
		predicted, real := predictedAndReal(t, sample(t), opts)
		assert.InEpsilon(t, real, predicted, 0.015, "the sample, %+v", opts)
	}
	allPredicted, allReal := 0, 0
	for seed := range uint64(30) {
		predicted, real := predictedAndReal(t, binary.Encode(gen.Module(seed, gen.All)),
			outline.Options{Level: outline.Smallest})
		allPredicted += predicted
		allReal += real
	}
	assert.InEpsilon(t, allReal, allPredicted, 0.01)
}

func TestExplainShowsWhatEachPassSaved(t *testing.T) {
	m := decode(t, sample(t))
	m.Customs = nil
	e, err := outline.Explain(t.Context(), binary.Encode(m), outline.Options{Level: outline.Smallest},
		outline.ExplainOptions{})
	require.NoError(t, err)
	byName, sum := map[string]int{}, 0
	for _, p := range e.Passes {
		byName[p.Name] = p.Bytes
		sum += p.Bytes
	}
	assert.Positive(t, byName["share constants"])
	assert.InEpsilon(t, e.Before.File-e.After.File, sum, 0.015)
}

func gzipSize(data []byte) int   { return compress.NewSizes(context.Background(), data).Gzip() }
func brotliSize(data []byte) int { return compress.NewSizes(context.Background(), data).Brotli() }
