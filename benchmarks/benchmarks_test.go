package main

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/slice"
	"wasm-outline/internal/testing/testenv"
)

var mainWorkloads = []string{"sqlite", "quickjs", "mozjpeg", "dprint-json", "webp", "dart-fmt", "resvg", "esbuild"}

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	os.Exit(m.Run())
}

func newBench(t *testing.T) *bench {
	b := &bench{runs: 1, sets: []string{mainSet}}
	require.NoError(t, b.findFolders(t.Context()))
	t.Cleanup(func() { os.RemoveAll(b.scratch) })
	return b
}

func writeTemp(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "module.wasm")
	require.NoError(t, os.WriteFile(path, data, 0o644))
	return path
}

// needCorpus skips unless all is fetched, so that no test downloads anything.
func needCorpus(t *testing.T) {
	if testing.Short() {
		t.Skip("takes more than a few seconds")
	}
	testenv.Node(t)
	testenv.Tool(t, "wasm-validate")
	testenv.NodeModules(t, "@dprint/formatter", "quickjs-emscripten-core")
	testenv.CorpusPath(t, "esbuild")
	for _, name := range testenv.CorpusNames(t, "main") {
		testenv.CorpusPath(t, name+".oz")
	}
}

func output(t *testing.T, args ...string) string {
	var out strings.Builder
	require.NoError(t, execute(t.Context(), args, &out))
	t.Log("\n", out.String())
	return out.String()
}

func TestWorkloadsGiveTheSameOutputAtBothLevels(t *testing.T) {
	needCorpus(t)
	// For esbuild, the default would spend most of a minute on compressing.
	others := slices.DeleteFunc(slices.Clone(mainWorkloads), func(name string) bool { return name == "esbuild" })
	table := output(t, "check", "-only", strings.Join(others, ",")) +
		output(t, "check", "-only", "esbuild", "-flags", "--uncompressed", "-flags", "-Oz")
	for _, name := range mainWorkloads {
		assert.Regexp(t, `\| `+name+`.*( same output, with [1-9][\d,]* helpers +\|.*){2}`, table)
	}
}

// The size command has V8 and wabt validate each output.
func TestOtherModulesShrinkAndValidateAtBothLevels(t *testing.T) {
	needCorpus(t)
	hasWorkload := func(name string) bool { return slices.Contains(mainWorkloads, name) }
	names := slices.DeleteFunc(testenv.CorpusNames(t, "main"), hasWorkload)
	table := output(t, "size", "-flags", "", "-flags", "-Oz", "-only", strings.Join(names, ","))
	for _, name := range names {
		assert.Regexp(t, `\| `+name+` \| [^|]+ \| [\d,]+ \| [\d.]+% \| [1-9][\d.]+% \|`, table)
	}
}

// alteredSQLite returns the workload, and a module that gives other output on it.
func alteredSQLite(t *testing.T) (b *bench, sqlite subject, altered string) {
	needCorpus(t)
	b = newBench(t)
	b.only = []string{"sqlite"}
	workloads, err := b.workloads(t.Context())
	require.NoError(t, err)
	module := bytes.ReplaceAll(testenv.Corpus(t, "sqlite"), []byte("SQLite format 3"), []byte("SQLite format 4"))
	return b, workloads[0], writeTemp(t, module)
}

func TestCheckNoticesOtherOutput(t *testing.T) {
	b, sqlite, altered := alteredSQLite(t)
	err := b.runChecked(t.Context(), sqlite, b.request(sqlite, timeInput, altered))
	assert.ErrorContains(t, err, "other output")
}

func TestHeldOutSetIsApartAndHasWorkloads(t *testing.T) {
	b := newBench(t)
	usual, err := b.chosen(corpus())
	require.NoError(t, err)
	assert.Equal(t, testenv.CorpusNames(t, ""), slice.Map(usual, func(m module) string { return m.Name }))

	b.sets = []string{heldOutSet}
	heldOut, err := b.chosen(corpus())
	require.NoError(t, err)
	assert.Len(t, heldOut, 10)
	for _, m := range heldOut {
		assert.True(t, b.hasWorkload(m), m.Name)
	}
}

func TestFlagsMayNameAProfile(t *testing.T) {
	b, sqlite, _ := alteredSQLite(t)
	flags, err := b.flagsFor(t.Context(), sqlite, "-Oz --profile cpuprofile --renumber")
	require.NoError(t, err)
	assert.Equal(t, []string{"-Oz", "--profile", flags[2], "--renumber"}, flags)
	assert.FileExists(t, flags[2])

	flags, err = b.flagsFor(t.Context(), sqlite, "--keep counters --profile my.profile")
	require.NoError(t, err)
	assert.Equal(t, []string{"--keep", "counters", "--profile", "my.profile"}, flags)
}

func TestMemoKeepsResultsAndNotFailures(t *testing.T) {
	b := &bench{cache: t.TempDir()}
	computed := 0
	next := func() (int, error) {
		computed++
		return computed, nil
	}
	_, err := memoValue(b, []string{"a", "b"}, func() (int, error) { return 0, io.EOF })
	require.ErrorIs(t, err, io.EOF)
	var values []int
	for _, key := range [][]string{{"a", "b"}, {"a b"}, {"a", "b"}} {
		value, err := memoValue(b, key, next)
		require.NoError(t, err)
		values = append(values, value)
	}
	assert.Equal(t, []int{1, 2, 1}, values)
}

func TestInputsAreThoseOfTheQuotedFigures(t *testing.T) {
	for name, codeBytes := range map[string]int{"rabin": 3_998, "sqlite": 611_314, "resvg": 2_004_138} {
		file, err := measureFile(testenv.CorpusPath(t, name+".oz"))
		require.NoError(t, err)
		assert.Equal(t, codeBytes, file.code, name)
	}
}

func TestHashMismatchIsAnError(t *testing.T) {
	assert.ErrorContains(t, corpus()[0].checkHash(writeTemp(t, []byte(preamble))), "the corpus pins")
}

func TestSavingLeavesCustomSectionsAside(t *testing.T) {
	input, err := measureFile(writeTemp(t, append(oneInstruction(86), 0, 3, 1, 'x', 9)))
	require.NoError(t, err)
	output, err := measureFile(writeTemp(t, oneInstruction(60)))
	require.NoError(t, err)
	assert.Equal(t, 102, input.code)
	assert.InDelta(t, 26.0/102, saving(input, output), 1e-9)

	_, err = measureFile(writeTemp(t, oneInstruction(60)[:50]))
	assert.ErrorContains(t, err, "cut short")
}

func TestGeneratedModulesAreValidAndGrowInStep(t *testing.T) {
	testenv.Node(t)
	b := newBench(t)
	for _, c := range scaleCases {
		tenth, whole := c.generate(c.n/10), c.generate(c.n)
		assert.InDelta(t, 10, float64(len(whole))/float64(len(tenth)), 0.9, c.name)
		assert.NoError(t, b.validateInV8(t.Context(), writeTemp(t, whole)), c.name)
	}
}

func TestBareProgramsHashWhatTheCommandsPrint(t *testing.T) {
	for _, tool := range []string{"node", "clang", "wasm-ld", "wasm-interp"} {
		testenv.Tool(t, tool)
	}
	testenv.NodeModules(t, "binaryen")
	b := newBench(t)
	interpreters, err := b.interpreters(t.Context())
	require.NoError(t, err)
	for _, name := range programNames {
		printed := slice.Map(interpreters[:2], func(i interpreter) string {
			module, err := b.compile(t.Context(), name, i.bare)
			require.NoError(t, err)
			p, err := i.run(t.Context(), module.path)
			require.NoError(t, err)
			return p.stdout
		})
		hash := fnv.New32a()
		hash.Write([]byte(printed[0]))
		assert.Equal(t, fmt.Sprintf("run() => i32:%d\n", hash.Sum32()), printed[1], name)
	}
}

func TestRaceAlternatesAndKeepsTheBest(t *testing.T) {
	walls := []time.Duration{5, 9, 3, 8, 4, 10}
	turn := 0
	next := func() (process, error) {
		turn++
		return process{time: walls[turn-1], peak: 10 - turn}, nil
	}
	results, err := (&bench{runs: 3, budget: time.Hour}).race(next, next)
	require.NoError(t, err)
	assert.Equal(t, []best{{3, 9}, {8, 8}}, results)
}

func TestEachSetHasItsOwnMeans(t *testing.T) {
	table := newSavingsTable([]string{"Module", "Language"}, []string{"first", "second"})
	table.add(mainSet, []float64{0.1, 0.5}, "a", "C")
	table.add(mainSet, []float64{0.2, -0.1}, "b", "Go")
	table.add(heldOutSet, []float64{0.3, 0}, "c", "Zig")
	assert.Equal(t, [][]string{
		{"Module", "Language", "first", "second"},
		{"a", "C", "10.0%", "50.0%"},
		{"b", "Go", "20.0%", "-10.0%"},
		{"**Mean, main**", "", "**15.0%**", "**20.0%**"},
		{"c", "Zig", "30.0%", "0.0%"},
		{"**Mean, held-out**", "", "**30.0%**", "**0.0%**"},
	}, table.finish().Rows)
}

func TestBadCommandLines(t *testing.T) {
	for line, message := range map[string]string{
		"sizes":               `"sizes" is none of size, download`,
		"fetch -only sqlight": `"sqlight" is none of rabin`,
		"-only sax size":      "the command comes first",
		"size -set other":     `"other" is none of main, held-out`,
		"time -runs 0":        "at least 1",
		"scale -only deep":    `"deep" is none of instruction`,
	} {
		assert.ErrorContains(t, execute(t.Context(), strings.Fields(line), io.Discard), message)
	}
}
