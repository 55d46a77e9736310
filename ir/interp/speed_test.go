package interp_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/interp"
)

var workloads = []struct {
	name string
	size int32
}{{"fibonacci", 22}, {"sieve", 50_000}, {"collatz", 1_000}, {"mandelbrot", 2_048}}

func parseFile(t testing.TB, path string) *ir.Module {
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	return parse(t, string(source))
}

// engines returns a function for each of this interpreter and wazero's that runs a workload.
func engines(t testing.TB) (ours, theirs func(name string, size int32) int32) {
	m := parseFile(t, "testdata/compute.wat")
	inst, err := interp.NewStore(interp.Limits{}).Instantiate(t.Context(), m, nil)
	require.NoError(t, err)
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	peer, err := runtime.Instantiate(t.Context(), binary.Encode(m))
	require.NoError(t, err)
	return func(name string, size int32) int32 { return call(t, inst, name, size) },
		func(name string, size int32) int32 {
			results, err := peer.ExportedFunction(name).Call(t.Context(), uint64(size))
			require.NoError(t, err)
			return int32(results[0])
		}
}

func TestWorkloadsAgreeWithWazero(t *testing.T) {
	ours, theirs := engines(t)
	for _, w := range workloads {
		assert.Equal(t, theirs(w.name, w.size), ours(w.name, w.size), w.name)
	}
}

// The engines take turns, and the best time of each counts, so that a busy machine hardly moves the ratio.
func BenchmarkAgainstWazero(b *testing.B) {
	ours, theirs := engines(b)
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			best := [2]time.Duration{time.Hour, time.Hour}
			for b.Loop() {
				for i, run := range [2]func(string, int32) int32{ours, theirs} {
					start := time.Now()
					run(w.name, w.size)
					best[i] = min(best[i], time.Since(start))
				}
			}
			b.ReportMetric(float64(best[0]), "ns/op")
			b.ReportMetric(float64(best[0])/float64(best[1]), "x-wazero")
		})
	}
}
