package size

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseBytes(t *testing.T) {
	for s, want := range map[string]int64{
		"0": 0, "12": 12, "12 B": 12, "12 bytes": 12, "500kb": 500_000, "500KB": 500_000, "500k": 500_000, "4KiB": 4096,
		"4kib":    4096,
		"1.5 MiB": 1_572_864, "1.5\u00a0MB": 1_500_000, " 2M ": 2_000_000, ".5KiB": 512, "1.001KB": 1001, "0.1KiB": 102,
		"1GiB":   1 << 30,
		"65,536": 65_536, "1,000,000": 1_000_000, "1_000": 1000, "1 000 000": 1_000_000, "+4KiB": 4096, "010": 10,
		"010.5k": 10_500,
	} {
		got, err := ParseBytes(s)
		require.NoError(t, err, s)
		assert.Equal(t, want, got, s)
	}
	for s, want := range map[string]string{
		"": "not a size", "KB": "not a size", "-1": "not a size", "1e3": "not a size", "1.2.3": "not a size",
		"2%":    "unknown unit",
		"1,5MB": "comma", "1,500MB": "comma", "1.500": "whole number", "5 kbit": "unknown unit",
		"99999999999GB": "too large",
	} {
		_, err := ParseBytes(s)
		assert.ErrorContains(t, err, want, s)
	}
}

func FuzzParseBudget(f *testing.F) {
	for _, s := range []string{"1.5 MiB", "a=2%", "1,000"} {
		f.Add(s)
	}
	r := analyzeText(f, `(func $a::b)`)
	f.Fuzz(func(t *testing.T, s string) {
		if b, err := ParseBudget(s, true); err == nil {
			if verdicts, err := Compare(r, r).Check(b); err == nil {
				assert.True(t, verdicts[0].Passed)
			}
		}
	})
}

func TestSubjectOfABudget(t *testing.T) {
	for s, want := range map[string]Budget{
		"gzip":                          {Metric: GzipMetric},
		"app.wasm":                      {Files: "app.wasm"},
		"./a/app.wasm.br":               {Files: "a/app.wasm.br"},
		"app-*:brotli":                  {Files: "app-*", Metric: BrotliMetric},
		"gzip : *.wasm":                 {Files: "*.wasm", Metric: GzipMetric},
		"*.wasm:section:data":           {Files: "*.wasm", Part: "section:data"},
		"app.wasm:core::fmt":            {Files: "app.wasm", Part: "core::fmt"},
		"raw::Vec":                      {Part: "raw::Vec"},
		"group:brotli":                  {Part: "group:brotli"},
		"(*net/http.Server).Serve":      {Part: "(*net/http.Server).Serve"},
		"std::vector::operator=":        {Part: "std::vector::operator="},
		"std::complex::operator*":       {Part: "std::complex::operator*"},
		"section:external.debug.wasm.x": {Part: "section:external.debug.wasm.x"},
	} {
		b, err := ParseBudget(s+"=1", false)
		require.NoError(t, err, s)
		assert.Equal(t, want, Budget{Files: b.Files, Part: b.Part, Metric: b.Metric}, s)
	}
}

// budgetDiff grows by 100 bytes, 60 of them in functions.
func budgetDiff(t *testing.T) *Diff {
	build := func(nops, data int) *Report {
		return analyzeText(t,
			fmt.Sprintf(`(memory 1) (data $text "%s") (func $big::io::read %s) (func $small::f %s) (func $data::f)`,
				strings.Repeat("x", data), strings.Repeat("nop ", 200+nops*5), strings.Repeat("nop ", 7+nops)))
	}
	return Compare(build(0, 10), build(10, 50))
}

func check(d *Diff, metric Metric, growth bool, s string) (string, error) {
	b, err := ParseBudget(s, growth)
	if err != nil {
		return "", err
	}
	if !b.NamesMetric() {
		b.Metric = metric
	}
	verdicts, err := d.Check(b)
	if err != nil || verdicts == nil {
		return "", err
	}
	return verdicts[0].String(), nil
}

func TestBudgets(t *testing.T) {
	d := budgetDiff(t)
	for _, c := range []struct {
		metric       Metric
		growth       bool
		budget, want string
	}{
		{RawMetric, true, "100", "raw growth: +100 bytes, within the budget of 100"},
		{
			RawMetric, true, "99",
			"raw growth: +100 bytes, 1 over the budget of 99; " +
				"largest causes: big::io::read (+50), data text (+40), small::f (+10)",
		},
		{
			CodeMetric, true, "0",
			"code growth: +60 bytes, 60 over the budget of 0; largest causes: big::io::read (+50), small::f (+10)",
		},
		{GzipMetric, true, "Raw = 100", "raw growth: +100 bytes, within the budget of 100"},
		{RawMetric, true, "code=60", "code growth: +60 bytes, within the budget of 60"},
		{RawMetric, true, "section:code=60", "code section growth: +60 bytes, within the budget of 60"},
		{RawMetric, true, "small=100%", "small group growth: +10 bytes, within the budget of 10 (100%)"},
		{
			RawMetric, true, "small = 99.9 %",
			"small group growth: +10 bytes, 1 over the budget of 9 (99.9 %); largest causes: small::f (+10)",
		},
		{GzipMetric, false, "big::io=1KB", "big::io group size: 254 bytes, within the budget of 1,000"},
		{
			RawMetric, false, "section:data=0",
			"data section size: 55 bytes, 55 over the budget of 0; largest causes: data text (+40)",
		},
		{
			RawMetric, false, "group:data=0",
			"data group size: 3 bytes, 3 over the budget of 0; largest causes: data::f (3)",
		},
		{RawMetric, false, "section:.debug_info=0", ".debug_info section size: 0 bytes, within the budget of 0"},
	} {
		got, err := check(d, c.metric, c.growth, c.budget)
		require.NoError(t, err)
		assert.Equal(t, c.want, got)
	}
	got, err := check(Compare(nil, d.New), RawMetric, true, "0")
	require.NoError(t, err)
	assert.Empty(t, got, "a first run has no growth")
}

func TestBudgetsOnSharesAndSources(t *testing.T) {
	build := func(nops int) *Report {
		r, err := Analyze(t.Context(), assemble(t, `(func $app::f `+strings.Repeat("nop ", nops)+`) (func $lib::g)`),
			Options{GzipShares: true})
		require.NoError(t, err)
		r.Files = []string{"/home/ci/src/parser/lex.c", "/home/ci/src/parser.h"}
		r.Functions[0].Files = []FileShare{{File: 0, Bytes: nops}, {File: 1, Bytes: 3}}
		return r
	}
	d := Compare(build(10), build(30))
	for budget, want := range map[string]string{
		"gzip:app=100": fmt.Sprintf("app group gzip size: %d bytes, within the budget of 100",
			d.New.Functions[0].Gzip),
		"source:src/parser=29": "src/parser source size: 30 bytes, 1 over the budget of 29; " +
			"largest causes: app::f (+20)",
		"source:./src/=33":      "./src/ source size: 33 bytes, within the budget of 33",
		"source:parser.h = 1KB": "parser.h source size: 3 bytes, within the budget of 1,000",
	} {
		got, err := check(d, RawMetric, false, budget)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	d.New.Files, d.New.Functions[0].Files = nil, nil
	_, err := check(d, RawMetric, false, "source:src=1")
	assert.ErrorContains(t, err, "the new build has no debug information")
}

// A budget that cannot be measured must not pass.
func TestBudgetsThatCannotBeChecked(t *testing.T) {
	d := budgetDiff(t)
	fails := func(metric Metric, growth bool, budget, want string) {
		t.Helper()
		_, err := check(d, metric, growth, budget)
		assert.ErrorContains(t, err, want)
	}
	fails(RawMetric, false, "2%", "only growth can be a percentage")
	fails(RawMetric, false, "=2", "must come before")
	fails(RawMetric, false, "brotli:small=2", "measured in raw bytes")
	fails(RawMetric, false, "gzip:small=2", "lacks the shares")
	fails(RawMetric, false, "source:src=2", `no code is known to be written in "src"`)
	fails(RawMetric, false, "[a.wasm=2", "not a pattern of files")
	fails(RawMetric, false, "b.wasm=2", `no file matches "b.wasm"`)
	fails(RawMetric, false, "smal=1KB", `no section or group is named "smal"`)
	fails(RawMetric, false, "data=1KB", "both a section and a group")
	fails(BrotliMetric, false, "1KB", "no brotli size")
	d.New.Brotli = 100
	fails(BrotliMetric, true, "1KB", "the baseline was saved without its brotli size")
	d.Old.Compressors.Gzip.Level--
	fails(GzipMetric, true, "1KB", "save the baseline again")
	assert.Len(t, Compare(d.Old, d.New).Notes, 1)
}
