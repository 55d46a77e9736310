package gzipshare

import (
	"bytes"
	"compress/gzip"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/compress"
)

func random(seed uint64, n, alphabet int) []byte {
	r, data := rand.New(rand.NewPCG(seed, 0)), make([]byte, n)
	for i := range data {
		data[i] = byte(r.IntN(alphabet))
	}
	return data
}

func packed(t *testing.T, data []byte) []byte {
	var file bytes.Buffer
	require.NoError(t, compress.GzipCodec().Encode(t.Context(), &file, data))
	return file.Bytes()
}

func TestNoiseCostsItsSizeAndACopyNextToNothing(t *testing.T) {
	const n = 20_000
	noise := random(1, n, 256)
	before := Before(packed(t, slices.Concat(noise, noise, make([]byte, n))), []uint32{0, n, 2 * n, 3 * n})
	assert.InEpsilon(t, n, before[1]-before[0], 0.02)
	assert.Less(t, before[2]-before[1], n/50)
	assert.Less(t, before[3]-before[2], n/50)
}

// The last byte is charged for only if the walk counted every byte before it.
func TestEveryKindOfBlock(t *testing.T) {
	for seed := range uint64(40) {
		n := 1 + int(seed*seed*seed)*3
		data := slices.Concat(random(seed, n, 256), random(seed, n, 1+int(seed)), make([]byte, n),
			random(seed, 40, 256))
		var file bytes.Buffer
		w, err := gzip.NewWriterLevel(&file, int(seed%12)+gzip.HuffmanOnly)
		require.NoError(t, err)
		_, err = w.Write(data)
		require.NoError(t, err)
		require.NoError(t, w.Close())
		for _, file := range [][]byte{file.Bytes(), packed(t, data)} {
			end := uint32(len(data))
			before := Before(file, []uint32{0, 1, uint32(n), end - 20, end - 1, end})
			require.True(t, slices.IsSorted(before))
			require.Equal(t, []int{0, len(file)}, []int{before[0], before[5]})
			require.Less(t, before[4], len(file))
			require.Less(t, len(file)-before[4], 16)
		}
	}
}
