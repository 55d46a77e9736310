package compress

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
)

func sample(t *testing.T) []byte {
	data, err := os.ReadFile("../../docs/sample/sample.wasm")
	require.NoError(t, err)
	return data
}

// The sizes are those of zlib 1.2.13, as a gzip file, and of GNU gzip 1.12.
func TestDeflatersOnTheSample(t *testing.T) {
	for i, want := range []int{33201, 33419, 33189} {
		assert.InDelta(t, want, usualDeflaters()[i].size(sample(t)), deflateSlack, "deflater %d", i)
	}
}

func TestDeflaterFollowsGNUGzip(t *testing.T) {
	gzip := testenv.Tool(t, "gzip")
	noise := make([]byte, 70_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	inputs := [][]byte{nil, []byte("a"), make([]byte, 100_000), noise}
	for _, name := range []string{"rabin", "sax", "yoga", "mozjpeg", "sh-syntax"} {
		inputs = append(inputs, testenv.Corpus(t, name+".oz"))
	}
	for _, data := range inputs {
		cmd := exec.Command(gzip, "-6", "-n")
		cmd.Stdin = bytes.NewReader(data)
		out, err := cmd.Output()
		require.NoError(t, err)
		assert.InDelta(t, len(out), usualDeflaters()[1].size(data), float64(deflateSlack+len(out)/slackShare), "%d bytes", len(data))
		assert.InEpsilon(t, len(out)+100, Gzip(data)+100, 0.05)
	}
}

func TestAChangeShrinksOnlyIfItGains(t *testing.T) {
	data := sample(t)
	whole, cut := NewSizes(data), NewSizes(data[:len(data)-300])
	for _, shrinks := range []func(Change) bool{Change.ShrinksGzip, Change.ShrinksBrotli, Change.LikelyShrinksBrotli} {
		assert.True(t, shrinks(Change{Before: whole, After: cut, CodeBytes: len(data)}))
		assert.False(t, shrinks(Change{Before: cut, After: whole, CodeBytes: len(data)}))
		assert.False(t, shrinks(Change{Before: whole, After: whole, CodeBytes: len(data)}))
	}
}
