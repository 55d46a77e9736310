package main

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
)

// BenchmarkReports gives the processor time of size and of diff, whole process,
// as multiples of wasm-validate's. The diff is against the module after
// wasm-opt -Oz, which reorders the functions and rewrites many. On the nine corpus
// modules above 100 KB, size took 0.6 to 1.0 and diff 1.3 to 2.2, on two cores of an AMD EPYC.
func BenchmarkReports(b *testing.B) {
	validate, tool := testenv.Tool(b, "wasm-validate"), filepath.Join(b.TempDir(), "wasm-outline")
	require.NoError(b, exec.Command(testenv.Tool(b, "go"), "build", "-o", tool, ".").Run())
	for _, name := range testenv.CorpusNames(b, "") {
		b.Run(name, func(b *testing.B) {
			module, optimised := testenv.CorpusPath(b, name), testenv.CorpusPath(b, name+".oz")
			if exec.Command(validate, "--enable-all", module).Run() != nil {
				b.Skip("wasm-validate cannot read it")
			}
			var times [4]time.Duration
			for b.Loop() {
				for i, cmd := range []*exec.Cmd{
					exec.Command(validate, "--enable-all", module),
					exec.Command(tool, "size", module),
					exec.Command(tool, "diff", module, optimised),
					exec.Command(tool, "size", "--metric", "gzip", module),
				} {
					require.NoError(b, cmd.Run())
					times[i] += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[1].Seconds()/times[0].Seconds(), "size/validate")
			b.ReportMetric(times[2].Seconds()/times[0].Seconds(), "diff/validate")
			b.ReportMetric(times[3].Seconds()/times[0].Seconds(), "gzip/validate")
		})
	}
}
