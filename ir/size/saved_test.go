package size

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/fingerprint"
)

// A report of schema 1 must open in every later release, and its fingerprints
// must still be those of its module. Do not refresh it.
func TestSchema1StillOpens(t *testing.T) {
	saved, err := Read(readFile(t, "testdata/schema-1.json"))
	require.NoError(t, err)
	source := string(readFile(t, "testdata/baseline.wat"))
	now := analyzeText(t, source)
	for i, f := range now.Functions {
		// These have come to say more.
		f.Hint, f.Retained = "", saved.Functions[i].Retained
		f.CallCounts, f.Skeleton = nil, fingerprint.Skeleton{}
		assert.Equal(t, f, saved.Functions[i])
	}
	assert.Equal(t, now.Modules, saved.Modules)
	assert.Empty(t, Compare(saved, now).Rows())
	assert.Empty(t, Compare(saved, now).Pieces)

	edited := strip(t, assemble(t, strings.Replace(source, "(i32.const 1))", "(i32.const 1)) nop", 1)))
	assert.Equal(t, []string{"grown double"}, changes(t, saved, analyze(t, edited)))
}

func TestSavedReportsAsUsersSaveThem(t *testing.T) {
	clean := readFile(t, "testdata/schema-1.json")
	want, err := Read(clean)
	require.NoError(t, err)
	windows := []byte(strings.ReplaceAll(string(clean), "\n", "\r\n"))
	for _, data := range [][]byte{append([]byte("\ufeff"), windows...), utf16(t, windows), save(t, want, 2)} {
		assert.True(t, isJSON(data))
		got, err := Read(data)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestDamagedReports(t *testing.T) {
	clean := string(save(t, analyzeText(t, `(func $a (export "a") call $b) (func $b)`), 0))
	for _, c := range [][3]string{
		{`"schema":1`, `"schema":2,"data":5`, "upgrade wasm-outline"},
		{`"schema":1,`, ``, `"schema" is missing`},
		{`"kind":"size"`, `"kind":"diff"`, "the JSON of a diff"},
		{clean, `{"name":"package"}`, "not a report saved by"},
		{clean, `[1]`, "not a report saved by"},
		{clean, "{\n\n" + clean[1:100], "line 3: not a saved size report"},
		{`"bytes":5,`, `"bytes":"5",`, "cannot be a JSON string"},
		{`"bytes":5,`, `"bytes":-5,`, "out of range"},
		{`"bytes":5,`, `"bytes":50,`, "do not sum"},
		{`"id":1`, `"id":0`, "twice"},
		{`"id":1`, `"id":4000000000`, "cannot be a JSON number"},
		{`"id":1`, `"id":1,"module":1`, "out of range"},
		{`"calls":[1]`, `"calls":[2]`, "refers to one that is missing"},
		{`"from":-1`, `"from":1`, "circle"},
		{`"fingerprint":"`, `"fingerprint":"A`, "fingerprint is damaged"},
		{`"fingerprint"`, `"print"`, "lacks its name or its fingerprint"},
		{`"pieces":[]`, `"pieces":[{"bytes":1,"from":7}]`, "refers to a function that is missing"},
		{`"pieces":[]`, `"pieces":[{"bytes":1,"from":0}]`, "out of range"},
		{`"id":1`, `"id":1,"files":[{"file":0,"bytes":3}]`, "out of range"},
		{`"schema":1,`, `"schema":1,"gzip_shares":true,`, "do not sum"},
		{`"name":"header",`, ``, "lacks its name"},
	} {
		require.Contains(t, clean, c[0])
		_, err := Read([]byte(strings.Replace(clean, c[0], c[1], 1)))
		assert.ErrorContains(t, err, c[2], c[1])
	}
}

// The first release saved this from suffix-old.wasm, with Binaryen's suffix on a name.
func TestABaselineWithSuffixesStillMatches(t *testing.T) {
	saved, err := Read(readFile(t, "testdata/schema-1-suffix.json"))
	require.NoError(t, err)
	assert.Equal(t, []string{"added extra", "grown shop::Item::~Item()"},
		changes(t, saved, analyze(t, readFile(t, "testdata/names/suffix-new.wasm"))))
}
