package outline_test

// The same input and options give the same bytes, however the work is scheduled.

import (
	"bytes"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/shuffle"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
)

// requireSameBytes outlines a module with several numbers of jobs, and with its loops in some random orders.
func requireSameBytes(t *testing.T, module []byte, opts outline.Options, orders uint64) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := run(t, module, opts).Module
	runtime.GOMAXPROCS(7)
	require.True(t, bytes.Equal(want, run(t, module, opts).Module), "7 jobs, %+v", opts)
	for seed := range orders {
		shuffle.Run(seed, func() {
			require.True(t, bytes.Equal(want, run(t, module, opts).Module), "order %d, %+v", seed, opts)
		})
	}
}

func TestSameBytesFromRealModules(t *testing.T) {
	rules := fault(t, "rules.wasm")
	requireSameBytes(t, rules, outline.Options{Level: outline.Smallest}, 8)
	requireSameBytes(t, rules, outline.Options{Target: outline.Embedded, PackData: true}, 1)
	requireSameBytes(t, sample(t), outline.Options{}, 3)
	requireSameBytes(t, sample(t), outline.Options{Objective: outline.Gzip, Renumber: true}, 1)
}

func TestSameBytesFromGeneratedPrograms(t *testing.T) {
	for seed := range uint64(12) {
		opts := outline.Options{Level: outline.Level(seed % 2), Renumber: seed%3 == 0}
		requireSameBytes(t, binary.Encode(gen.Module(seed, gen.All)), opts, 2)
	}
}

// This module is large enough for its locals to be named in several lanes.
func TestSameBytesFromTheCorpus(t *testing.T) {
	module := testenv.Corpus(t, "dprint-json")
	requireSameBytes(t, module, outline.Options{}, 2)
	requireSameBytes(t, module, outline.Options{Level: outline.Smallest, Renumber: true}, 2)
}
