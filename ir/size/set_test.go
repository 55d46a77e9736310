package size

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
)

func TestUnhashed(t *testing.T) {
	for file, want := range map[string]string{
		"assets/app-Bu87Kycj.wasm":               "assets/app.wasm", // Vite
		"app_bg-D_x-aBcd.wasm":                   "app_bg.wasm",
		"sql-wasm-CxkqLmnO.wasm":                 "sql-wasm.wasm",
		"argon2id-Bu87Kycj.wasm":                 "argon2id.wasm",
		"app-PX7QZ2KM.wasm":                      "app.wasm",     // esbuild
		"3f2a9c1b7d4e5f60a1b2.module.wasm":       ".module.wasm", // webpack
		"3f2a9c1b7d4e5f60a1b2.wasm":              ".wasm",
		"app.3f2a9c1b.wasm":                      "app.wasm",    // Parcel
		"app-1a2b3c4d5e6f7a8b_bg.wasm":           "app_bg.wasm", // Trunk
		"System.Text.Json.k2v9x0qa7m.wasm.br":    "System.Text.Json.wasm",
		"System.Linq.kqvzxwqabm.wasm":            "System.Linq.wasm",
		"System.Security.wasm":                   "System.Security.wasm",
		"System.Threading.Channels.wasm":         "System.Threading.Channels.wasm",
		"tree-sitter-markdown.wasm":              "tree-sitter-markdown.wasm",
		"ffmpeg-core-mt.wasm":                    "ffmpeg-core-mt.wasm",
		"argon2id.wasm":                          "argon2id.wasm",
		"releases-20240101/engine-Renderer.wasm": "releases-20240101/engine-Renderer.wasm",
	} {
		assert.Equal(t, want, Unhashed(file), file)
	}
}

// sampleFile returns a module whose code is unlike that of another op, and that grows with nops.
func sampleFile(t *testing.T, file, op string, nops int) *Report {
	var source strings.Builder
	for i := range 8 {
		fmt.Fprintf(&source, "(func $lib::f%d (param i32) (result i32) local.get 0 %s)", i,
			strings.Repeat(op+" ", 10+i))
	}
	r := analyzeText(t, fmt.Sprintf("%s (func $app::main %s)", &source, strings.Repeat("nop ", nops)))
	r.File = file
	return r
}

func compareSets(t *testing.T, old, new []*Report) *SetDiff {
	d, err := CompareSets(t.Context(), &Set{Reports: old}, &Set{Reports: new})
	require.NoError(t, err)
	total := 0
	for _, c := range d.Files {
		total += c.Delta()
	}
	require.Equal(t, d.New.Totals().Bytes-d.Old.Totals().Bytes, total)
	return d
}

func pairings(d *SetDiff) (list []string) {
	for _, c := range d.Files {
		if c.Diff == nil {
			list = append(list, fmt.Sprint(c.Report().File, " ", c.Status()))
		} else {
			list = append(list, fmt.Sprintf("%s %s by %s", c.Old.File, c.New.File, c.PairedBy))
		}
	}
	return list
}

func TestFilesPairByPathThenNameThenContent(t *testing.T) {
	d := compareSets(t, []*Report{
		sampleFile(t, "same.wasm", "i32.clz", 0),
		sampleFile(t, "a/app-Bu87Kycj.wasm", "i32.ctz", 0),
		sampleFile(t, "b/app-Bu87Kycj.wasm", "i32.ctz", 0),
		sampleFile(t, "v1/moved.wasm", "i32.eqz", 0),
		sampleFile(t, "before.wasm", "i32.popcnt", 0),
		sampleFile(t, "gone.wasm", "i32.extend8_s", 0),
	}, []*Report{
		sampleFile(t, "come.wasm", "i32.extend16_s", 0),
		sampleFile(t, "after.wasm", "i32.popcnt", 5),
		sampleFile(t, "v2/moved.wasm", "i32.clz", 0),
		sampleFile(t, "b/app-D_x-9aBc.wasm", "i32.ctz", 1),
		sampleFile(t, "a/app-C0ffee12.wasm", "i32.ctz", 2),
		sampleFile(t, "same.wasm", "i32.eqz", 0),
	})
	assert.ElementsMatch(t, []string{
		"same.wasm same.wasm by path",
		"a/app-Bu87Kycj.wasm a/app-C0ffee12.wasm by name",
		"b/app-Bu87Kycj.wasm b/app-D_x-9aBc.wasm by name",
		"v1/moved.wasm v2/moved.wasm by name",
		"before.wasm after.wasm by content",
		"gone.wasm removed",
		"come.wasm added",
	}, pairings(d))
}

func TestNamesThatAreAllHashPairByLikeness(t *testing.T) {
	d := compareSets(t,
		[]*Report{sampleFile(t, "aaaa1111.wasm", "i32.clz", 0), sampleFile(t, "bbbb2222.wasm", "i32.ctz", 9)},
		[]*Report{sampleFile(t, "cccc3333.wasm", "i32.ctz", 0), sampleFile(t, "dddd4444.wasm", "i32.clz", 9)})
	assert.ElementsMatch(t, []string{"aaaa1111.wasm dddd4444.wasm by name", "bbbb2222.wasm cccc3333.wasm by name"},
		pairings(d))
}

func TestWrappersAroundOtherDataDoNotPair(t *testing.T) {
	wrapper := func(file string, bytes int) *Report {
		r := analyzeText(t, fmt.Sprintf(`(memory 1) (func (memory.init 0 (i32.const 0) (i32.const 0) (i32.const 9)))
			(data "%s")`, strings.Repeat("x", bytes)))
		r.File = file
		return r
	}
	d := compareSets(t, []*Report{wrapper("A.wasm", 900), wrapper("B.wasm", 500)},
		[]*Report{wrapper("C.wasm", 800), wrapper("D.wasm", 500)})
	assert.ElementsMatch(t, []string{"A.wasm removed", "C.wasm added", "B.wasm D.wasm by content"}, pairings(d))
}

func TestRealModulesPairByContent(t *testing.T) {
	named := func(file, module string) *Report {
		r := analyze(t, testenv.Corpus(t, module))
		r.File = file
		return r
	}
	d := compareSets(t,
		[]*Report{named("a.wasm", "yoga"), named("b.wasm", "mozjpeg"), named("c.wasm", "quickjs")},
		[]*Report{named("d.wasm", "webp"), named("e.wasm", "mozjpeg.oz"), named("f.wasm", "yoga.oz")})
	assert.ElementsMatch(t,
		[]string{"a.wasm f.wasm by content", "b.wasm e.wasm by content", "c.wasm removed", "d.wasm added"}, pairings(d))
}

func TestBudgetsOnSets(t *testing.T) {
	d := compareSets(t,
		[]*Report{sampleFile(t, "assets/app-Bu87Kycj.wasm", "i32.clz", 0), sampleFile(t, "worker.wasm", "i32.ctz", 0)},
		[]*Report{sampleFile(t, "assets/app-C0ffee12.wasm", "i32.clz", 20), sampleFile(t, "worker.wasm", "i32.ctz", 5)})
	for budget, want := range map[string][]string{
		"24": {"raw growth: +25 bytes, 1 over the budget of 24; largest causes: " +
			"assets/app-C0ffee12.wasm: app::main (+20), worker.wasm: app::main (+5)"},
		"app=25":            {"app group growth: +25 bytes, within the budget of 25"},
		"*.wasm=20":         {"raw growth of assets/app-C0ffee12.wasm: +20 bytes, within the budget of 20"},
		"app.wasm:code=20":  {"code growth of assets/app-C0ffee12.wasm: +20 bytes, within the budget of 20"},
		"**/w*:lib=0":       {"lib group growth of worker.wasm: 0 bytes, within the budget of 0"},
		"assets/*.wasm=100": {"raw growth of assets/app-C0ffee12.wasm: +20 bytes, within the budget of 100"},
		"*.wasm=4": {
			"raw growth of assets/app-C0ffee12.wasm: +20 bytes, 16 over the budget of 4; " +
				"largest causes: app::main (+20)",
			"raw growth of worker.wasm: +5 bytes, 1 over the budget of 4; largest causes: app::main (+5)",
		},
	} {
		b, err := ParseBudget(budget, true)
		require.NoError(t, err)
		verdicts, err := d.Check(b)
		require.NoError(t, err)
		var got []string
		for _, v := range verdicts {
			got = append(got, v.String())
		}
		assert.Equal(t, want, got, budget)
	}
}

func TestAnAddedFileIsGrowth(t *testing.T) {
	app, extra := sampleFile(t, "app.wasm", "i32.clz", 0), sampleFile(t, "extra.wasm", "i32.ctz", 0)
	b, err := ParseBudget("10%", true)
	require.NoError(t, err)
	verdicts, err := compareSets(t, []*Report{app}, []*Report{app, extra}).Check(b)
	require.NoError(t, err)
	assert.False(t, verdicts[0].Passed)
	assert.Equal(t, []Cause{{Name: "the new file extra.wasm", Bytes: extra.Bytes, Growth: true}}, verdicts[0].Causes)
}

// testdata/set-v1.json is as the first release with sets wrote it. Never refresh it.
func TestSavedSetOfSchema1Opens(t *testing.T) {
	saved := string(readFile(t, "testdata/set-v1.json"))
	s, err := ReadSet([]byte(saved))
	require.NoError(t, err)
	assert.Equal(t, "dist", s.Name)
	assert.False(t, s.Single)
	require.Len(t, s.Reports, 2)
	assert.Equal(t, "assets/app-Bu87Kycj.wasm", s.Reports[0].File)
	assert.Equal(t, "main", s.Reports[0].Functions[0].Name)
	assert.Positive(t, s.Totals().Brotli)

	for want, damaged := range map[string]string{
		"upgrade wasm-outline": strings.Replace(saved, `"schema": 1`, `"schema": 99`, 1),
		"files do not sum":     strings.Replace(saved, `"bytes": `, `"bytes": 1`, 1),
		"file 1 of 2":          strings.Replace(saved, `"kind": "size"`, `"kind": "other"`, 1),
		"a list of":            `{"schema": 1, "kind": "set", "files": 3}`,
		"JSON of a diff":       `{"schema": 1, "kind": "set-diff"}`,
		"line ":                saved[:len(saved)/2],
	} {
		_, err := ReadSet([]byte(damaged))
		assert.ErrorContains(t, err, want)
	}
}
