package binary_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
)

// wasm-opt writes no padded integers, so its output must come back to the byte.
func TestCorpusRoundTrips(t *testing.T) {
	for _, name := range []string{
		"rabin", "sax", "yoga", "mozjpeg", "quickjs", "dprint-json", "sh-syntax", "sqlite", "zxing", "resvg",
	} {
		t.Run(name, func(t *testing.T) {
			data := testenv.Corpus(t, name+".oz")
			m, err := binary.Decode(t.Context(), data)
			require.NoError(t, err)
			require.NoError(t, validate.Module(t.Context(), m))
			require.True(t, bytes.Equal(data, binary.Encode(m)))
		})
	}
}
