package compress_test

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/compress"
	"wasm-outline/internal/testing/testenv"
)

func sample(t *testing.T) []byte {
	data, err := os.ReadFile("../../docs/sample/sample.wasm")
	require.NoError(t, err)
	return data
}

// The margin for brotli rests on this.
func TestSizesAreThoseOfTheRealCompressors(t *testing.T) {
	for _, data := range [][]byte{sample(t), testenv.Corpus(t, "rabin.oz"), testenv.Corpus(t, "yoga.oz")} {
		assert.InDelta(t, testenv.CompressedSize(t, data, "brotli", "-q", "11"), brotliSize(data), 2)
		assert.InEpsilon(t, testenv.CompressedSize(t, data, "gzip", "-6", "-n"), gzipSize(data), 0.05)
	}
}

func TestAChangeShrinksOnlyIfItGainsMoreThanTheMargin(t *testing.T) {
	data := sample(t)
	without := func(n int) *compress.Sizes { return compress.NewSizes(t.Context(), data[:len(data)-n]) }
	whole, nicked, cut := without(0), without(5), without(2000)
	for _, shrinks := range []func(compress.Change) bool{
		compress.Change.ShrinksGzip, compress.Change.ShrinksBrotli, compress.Change.ShrinksAll,
	} {
		assert.True(t, shrinks(compress.Change{Before: whole, After: cut, CodeBytes: len(data)}))
		assert.False(t, shrinks(compress.Change{Before: whole, After: nicked, CodeBytes: len(data)}))
		assert.False(t, shrinks(compress.Change{Before: cut, After: whole, CodeBytes: len(data)}))
	}
}

func TestLevel11IsMeasuredWhereDataIsMuchOfTheFile(t *testing.T) {
	data := sample(t)
	for codeBytes, measured := range map[int]bool{len(data): false, len(data) / 4: true} {
		before, after := compress.NewSizes(t.Context(), data), compress.NewSizes(t.Context(), data[:len(data)-3000])
		assert.True(t, compress.Change{Before: before, After: after, CodeBytes: codeBytes}.ShrinksAll())
		assert.Equal(t, measured, after.KnownBrotli() > 0)
	}
}

func gzipSize(data []byte) int   { return compress.NewSizes(context.Background(), data).Gzip() }
func brotliSize(data []byte) int { return compress.NewSizes(context.Background(), data).Brotli() }
