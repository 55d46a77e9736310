package wast

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-set/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/lower"
	"wasm-outline/ir/text"
	"wasm-outline/outline"
)

// exceptions lists the assertions that must fail, because WebAssembly 3.0 overtook them.
var exceptions = []struct {
	script string
	lines  []int
	reason string
}{
	{"proposals/threads/imports.wast", []int{309, 313, 317}, "a module may have several tables"},
	{"proposals/threads/imports.wast", []int{404, 408, 412}, "a module may have several memories"},
	{"proposals/threads/memory.wast", []int{14, 15}, "a module may have several memories"},
	{"proposals/threads/memory.wast", []int{83, 87, 91}, "limits are read as 64 bits: invalid, not malformed"},
}

// eachScript runs test on the scripts under a folder in parallel, and waits for them.
func eachScript(t *testing.T, folder string, test func(t *testing.T, name string, script *Script)) {
	t.Run("scripts", func(t *testing.T) {
		err := fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
			if filepath.Ext(name) == ".wast" {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					src, err := os.ReadFile(filepath.Join(folder, name))
					require.NoError(t, err)
					script, err := Parse(src)
					require.NoError(t, err)
					test(t, name, script)
				})
			}
			return err
		})
		require.NoError(t, err)
	})
}

func checkReport(t *testing.T, name string, report *Report) {
	t.Helper()
	excused := map[int]string{}
	for _, e := range exceptions {
		for _, line := range e.lines {
			if e.script == name {
				excused[line] = e.reason
			}
		}
	}
	for _, f := range report.Failures {
		if excused[f.Line] == "" {
			t.Errorf("%s:%d: %v", name, f.Line, f.Err)
		}
		delete(excused, f.Line)
	}
	assert.Empty(t, excused, "exceptions that hold after all")
}

// ranAll reports whether -run left the scripts alone, so that totals mean something.
func ranAll() bool {
	return !slices.ContainsFunc(os.Args, func(arg string) bool { return strings.Contains(arg, "/scripts/") })
}

func TestSpecAsWritten(t *testing.T) {
	var assertions atomic.Int64
	eachScript(t, testenv.Spec(t), func(t *testing.T, name string, script *Script) {
		report, err := script.Run(t.Context(), nil)
		require.NoError(t, err)
		checkReport(t, name, report)
		assertions.Add(int64(report.Assertions))
	})
	t.Log(assertions.Load(), "assertions")
	assert.True(t, !ranAll() || assertions.Load() >= 60_000)
}

func testOutlined(t *testing.T, opts outline.Options, prepare func(*testing.T, *Script)) (helpers int64) {
	var total atomic.Int64
	eachScript(t, testenv.Spec(t), func(t *testing.T, name string, script *Script) {
		prepare(t, script)
		report, err := script.Run(t.Context(), &opts)
		require.NoError(t, err)
		checkReport(t, name, report)
		total.Add(int64(report.Helpers))
	})
	t.Log(total.Load(), "helpers")
	return total.Load()
}

func asItIs(*testing.T, *Script) {}

// flatten makes a script's modules full of locals.
func flatten(t *testing.T, script *Script) {
	for _, c := range script.commands {
		if c.verb == doModule {
			data, err := c.module.assemble()
			require.NoError(t, err)
			m, err := load(t.Context(), data)
			require.NoError(t, err)
			require.NoError(t, lower.Flatten(m))
			m.Customs = nil
			c.module.form, c.module.data = encoded, binary.Encode(m)
		}
	}
}

// Each pass takes ten seconds, so all but the first need WASM_OUTLINE_LARGE=1.
func TestSpecOutlined(t *testing.T) {
	helpers := testOutlined(t, outline.Options{Exhaustive: true}, asItIs)
	assert.True(t, !ranAll() || helpers >= 5_000)
	if os.Getenv("WASM_OUTLINE_LARGE") != "" {
		testOutlined(t, outline.Options{Exhaustive: true, MultiValue: outline.Enabled, Renumber: true}, asItIs)
		testOutlined(t, outline.Options{Exhaustive: true}, flatten)
		testOutlined(t, outline.Options{Level: outline.Smallest, MultiValue: outline.Enabled}, flatten)
	}
}

func outlinedModules(t *testing.T, script *Script, opts outline.Options) string {
	var all []byte
	for _, c := range script.commands {
		if c.verb == doModule {
			data, err := c.module.assemble()
			require.NoError(t, err)
			result, err := outline.Run(t.Context(), data, opts)
			require.NoError(t, err, "%+v", opts)
			all = append(all, result.Module...)
		}
	}
	return string(all)
}

// The scripts in testdata each hold one hazard of outlining, in code that repeats.
func TestHazards(t *testing.T) {
	eachScript(t, "testdata", func(t *testing.T, name string, script *Script) {
		report, err := script.Run(t.Context(), nil)
		require.NoError(t, err)
		assert.Empty(t, report.Failures)
		assert.Positive(t, report.Assertions)
		seen := set.New[string](0)
		for _, opts := range []outline.Options{{}, {Level: outline.Smallest}, {Exhaustive: true}} {
			for _, multiValue := range []outline.Permission{outline.IfUsed, outline.Enabled, outline.Disabled} {
				for _, renumber := range []bool{false, true} {
					opts.MultiValue, opts.Renumber = multiValue, renumber
					if !seen.Insert(outlinedModules(t, script, opts)) {
						continue
					}
					report, err := script.Run(t.Context(), &opts)
					require.NoError(t, err)
					assert.Empty(t, report.Failures, "%+v", opts)
				}
			}
		}
		assert.Greater(t, seen.Size(), 1, "the options made no difference, so was anything outlined?")
	})
}

// The scripts' modules use every feature, which the corpus does not.
func TestSpecModulesSurvivePrinting(t *testing.T) {
	eachScript(t, testenv.Spec(t), func(t *testing.T, name string, script *Script) {
		for _, c := range script.commands {
			if c.module == nil || c.verb == assertMalformed {
				continue
			}
			data, err := c.module.assemble()
			if err != nil {
				continue // invalid text
			}
			m, err := binary.Decode(t.Context(), data)
			require.NoError(t, err)
			for _, folded := range []bool{false, true} {
				var printed bytes.Buffer
				require.NoError(t, text.Print(&printed, m, text.Options{Folded: folded}))
				again, err := text.Parse(printed.Bytes())
				if c.verb == assertInvalid {
					continue // printing it must merely work
				}
				require.NoError(t, err, "line %d:\n%s", c.line, &printed)
				for i := range m.Funcs {
					require.True(t, m.Funcs[i].Equal(&again.Funcs[i].Code), "line %d, function %d", c.line, i)
				}
				if c.module.form != encoded { // where it is, it may be so in ways that text cannot tell
					require.True(t, bytes.Equal(data, binary.Encode(again)), "line %d:\n%s", c.line, &printed)
				}
			}
		}
	})
}
