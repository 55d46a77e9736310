package retrace

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/pairing"
	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
)

// mispaired counts the functions that can run and did not get their partner.
func mispaired(t *testing.T, file []byte, opts outline.Options) (count int) {
	t.Helper()
	opts.Renumber, opts.Debug.StripDebug = true, true
	r, err := outline.Run(t.Context(), file, opts)
	require.NoError(t, err)
	in, err := readModule(t.Context(), file, 0)
	require.NoError(t, err)
	out, err := readModule(t.Context(), r.Module, 0)
	require.NoError(t, err)
	p, err := pairFunctions(in, out)
	require.NoError(t, err)
	for f, g := range r.Funcs {
		if p.Forth[f] != g && (p.Forth[f] != pairing.Unpaired || p.Back[g] != pairing.Unpaired) {
			count++
		}
	}
	return count
}

func TestPairsAreTheOutliners(t *testing.T) {
	for seed := range uint64(20) {
		assert.Zero(t, mispaired(t, binary.Encode(gen.Module(seed, gen.All)), outline.Options{Level: outline.Smallest}),
			"seed %d", seed)
	}
}

// Each of these has a helper that does little but call a function of its own type.
func TestPairsOfRealModules(t *testing.T) {
	for _, name := range []string{"quickjs", "dprint-json"} {
		assert.Zero(t, mispaired(t, testenv.Corpus(t, name), outline.Options{Level: outline.Smallest}), name)
	}
}
