package outline_test

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir/text"
	"wasm-outline/outline"
	"wasm-outline/outline/verify"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata/golden")

// A golden test is one text file: a module, a line ";; outlined with FLAGS", and
// the expected output as comments. The interpreter confirms the output too.
func TestGolden(t *testing.T) {
	paths, err := filepath.Glob("testdata/golden/*.wat")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file, err := os.ReadFile(path)
			require.NoError(t, err)
			const marker = ";; outlined with "
			source, rest, found := strings.Cut(string(file), marker)
			require.True(t, found)
			flags, want, _ := strings.Cut(rest, "\n")

			module := assemble(t, source)
			result := run(t, module, goldenOptions(t, flags))
			report, err := verify.Compare(t.Context(), module, result.Module, verify.Options{Funcs: result.Funcs})
			require.NoError(t, err)
			require.NoError(t, report.Err())

			var printed bytes.Buffer
			require.NoError(t, text.Print(&printed, decode(t, result.Module), text.Options{Folded: true}))
			var got strings.Builder
			for line := range strings.Lines(printed.String()) {
				got.WriteString(";; " + line)
			}
			if *update {
				require.NoError(t, os.WriteFile(path, []byte(source+marker+flags+"\n"+got.String()), 0o644))
				return
			}
			assert.Equal(t, want, got.String(), "go test ./outline -run Golden -update rewrites it")
		})
	}
}

func goldenOptions(t *testing.T, flags string) (opts outline.Options) {
	opts.Debug.StripDebug = true
	for _, word := range strings.Fields(flags) {
		switch word {
		case "-Os":
		case "-Oz":
			opts.Level = outline.Smallest
		case "--enable-multivalue":
			opts.MultiValue = outline.Enabled
		default:
			t.Fatalf("unknown flag %s", word)
		}
	}
	return opts
}
