package outline_test

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
)

// baseline has the savings of a naive greedy outliner, without and with renumbering. It takes several
// rounds, passes locals and up to two constants, and returns one result.
// The floors on mean savings are for these modules.
var baseline = map[string][2]float64{
	"rabin": {12.9, 12.9}, "sax": {17.7, 18.4}, "yoga": {30.7, 34.1}, "mozjpeg": {26.6, 29.7},
	"quickjs": {16.5, 19.6}, "dprint-json": {21.6, 24.8}, "sh-syntax": {21.3, 26.4}, "sqlite": {8.2, 11.6},
	"zxing": {27.5, 29.6}, "resvg": {26.0, 28.2},
}

// Sizes are the same on every machine, so a test can hold them.
func TestCorpusSavings(t *testing.T) {
	for name, c := range map[string]struct {
		opts   outline.Options
		mean   float64
		column int // of baseline, or -1
	}{
		"default":    {outline.Options{}, 17, -1},
		"Oz":         {outline.Options{Level: outline.Smallest}, 29, 0},
		"renumbered": {outline.Options{Level: outline.Smallest, Renumber: true}, 31, 1},
		"multivalue": {outline.Options{Level: outline.Smallest, Renumber: true, MultiValue: outline.Enabled}, 32, 1},
		"embedded":   {outline.Options{Level: outline.Smallest, Target: outline.Embedded}, 16, -1},
	} {
		t.Run(name, func(t *testing.T) {
			names, sum := slices.Sorted(maps.Keys(baseline)), 0.0
			for _, module := range names {
				r := run(t, testenv.Corpus(t, module+".oz"), c.opts)
				saving := 100 * float64(r.Before.File-r.After.File) / float64(r.Before.Code)
				sum += saving
				if c.column >= 0 {
					assert.GreaterOrEqual(t, saving, baseline[module][c.column], module)
				} else if name == "default" {
					assert.Less(t, r.After.Gzip, r.Before.Gzip, module)
				}
			}
			assert.GreaterOrEqual(t, sum/float64(len(names)), c.mean)
		})
	}
}

// These floors need nothing but Go. Each is about half a point below what is reached.
func TestSavingsOfSmallRealModules(t *testing.T) {
	t.Parallel()
	for i, c := range []struct {
		opts          outline.Options
		sample, rules float64
	}{
		{outline.Options{}, 20, 7.8},
		{outline.Options{Level: outline.Smallest}, 26.8, 19},
		{outline.Options{Target: outline.Embedded}, 16.9, 5},
	} {
		saving := func(module []byte) float64 {
			r := run(t, module, c.opts)
			return 100 * float64(r.Before.File-r.After.File) / float64(r.Before.Code)
		}
		assert.GreaterOrEqual(t, saving(withoutWASI(sample(t))), c.sample, "setting %d", i)
		assert.GreaterOrEqual(t, saving(fault(t, "rules.wasm")), c.rules, "setting %d", i)
	}
}

// withoutWASI returns a module whose imports seem to come from JavaScript.
func withoutWASI(module []byte) []byte {
	return bytes.ReplaceAll(module, []byte("wasi_snapshot"), []byte("glue_snapshot"))
}

func TestAStandaloneRuntimeGetsFewerCalls(t *testing.T) {
	t.Parallel()
	sites := func(module []byte, opts outline.Options) (sum int) {
		for _, h := range run(t, module, opts).Helpers {
			sum += len(h.Sites)
		}
		return sum
	}
	wasi, glued := sample(t), withoutWASI(sample(t))
	inComponent := binary.AppendBytes([]byte("\x00asm\x0d\x00\x01\x00\x01"), glued)
	standalone := sites(wasi, outline.Options{})
	assert.Positive(t, standalone)
	assert.Less(t, standalone, sites(glued, outline.Options{})/2)
	assert.Equal(t, standalone, sites(inComponent, outline.Options{}))
	assert.Equal(t, sites(glued, outline.Options{}), sites(wasi, outline.Options{Target: outline.JS}))
	for _, opts := range []outline.Options{{Target: outline.Web, Objective: outline.Gzip}, {Level: outline.Smallest}} {
		assert.Equal(t, sites(glued, opts), sites(wasi, opts), "%+v", opts)
	}
}

func TestOthersAcceptTheCorpusAsPublished(t *testing.T) {
	t.Parallel()
	node, wasmValidate := testenv.Node(t), testenv.Tool(t, "wasm-validate")
	for _, name := range append(testenv.CorpusNames(t, "main"), testenv.CorpusNames(t, "large")...) {
		t.Run(name, func(t *testing.T) {
			module := testenv.Corpus(t, name)
			levels := []outline.Level{outline.Small, outline.Smallest}
			if len(module) > 10<<20 {
				if testing.Short() {
					t.Skip("large")
				}
				levels = levels[1:] // the default would spend most of a minute on compressing
			}
			for _, level := range levels {
				r, path := run(t, module, outline.Options{Level: level}), filepath.Join(t.TempDir(), "out.wasm")
				assert.Less(t, r.After.File, r.Before.File)
				require.NoError(t, os.WriteFile(path, r.Module, 0o644))
				for _, cmd := range []*exec.Cmd{
					exec.Command(wasmValidate, "--enable-exceptions", "--enable-threads", path),
					exec.Command(node, "-e", "new WebAssembly.Module(fs.readFileSync(process.argv[1]))", path),
				} {
					if name == "dart-fmt" && cmd.Path == wasmValidate {
						continue // wabt lacks WasmGC
					}
					out, err := cmd.CombinedOutput()
					assert.NoError(t, err, "%s", out)
				}
			}
		})
	}
}
