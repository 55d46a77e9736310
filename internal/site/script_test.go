package site

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
	"wasm-outline/outline"
)

// embedded returns a module that is no probe, and what outlining makes of it.
func embedded(t *testing.T) (before, after string) {
	const function = `(func (export "f%d") (param i32) (result i32)
		i32.const 6 i32.const 7 i32.mul local.get 0 i32.xor)`
	var text string
	for i := range 100 {
		text += fmt.Sprintf(function, i)
	}
	before = assemble(t, text)
	result, err := outline.Run(t.Context(), []byte(before), outline.Options{Level: outline.Smallest})
	require.NoError(t, err)
	return before, string(result.Module)
}

func dataURL(module string) string {
	return `"data:;base64,` + base64.StdEncoding.EncodeToString([]byte(module)) + `"`
}

func runSmallest(t *testing.T, paths ...string) *Plan {
	p, err := runWith(t, Job{Paths: paths}, outline.Options{Level: outline.Smallest})
	require.NoError(t, err)
	return p
}

func TestNamedScriptIsOutlined(t *testing.T) {
	before, after := embedded(t)
	probe, _ := modules(t, 7)
	const mul, mulOfFloats = "\x07\x6c", "\x07\x94"
	invalid := strings.Replace(before, mul+"\x20", mulOfFloats+"\x20", 1)
	text := func(m string) string {
		return fmt.Sprintf("(() => use(%s,%s,%s,%[1]s))", dataURL(m), dataURL(probe), dataURL(invalid))
	}
	workIn(t, tree{"a.js": text(before), "plain.js": "nothing"})
	p := runSmallest(t, "a.js", "plain.js")
	assert.Equal(t, tree{"a.js": text(after), "plain.js": "nothing"}, read(t, "."))
	assert.Equal(t, []string{"plain.js holds no module in a string"}, p.Notes)
	m := p.Modules[0]
	assert.Contains(t, m.Notes[0], "may only detect a feature")
	assert.Contains(t, m.Result.Notes[0], "was left as it is")
	assert.Equal(t, len(text(after)), m.Result.After.File)
	assert.Equal(t, hexSHA1(after), m.Digests()[hexSHA1(before)])
}

func TestScriptWithAMapKeepsItsPositions(t *testing.T) {
	before, after := embedded(t)
	padded := fmt.Sprintf("%-*s", len(dataURL(before)), dataURL(after))
	const link = ";\n//# sourceMappingURL=https://example.com/a.map"
	workIn(t, tree{"a.js": dataURL(before) + link, "b.js": dataURL(before), "b.js.map": "{}"})
	runSmallest(t, "a.js", "b.js")
	assert.Equal(t, tree{"a.js": padded + link, "b.js": padded, "b.js.map": "{}"}, read(t, "."))
}

// A string that is no literal of ours is a near copy of the module here, so a compressor loses by any change.
func TestScriptThatWouldCompressWorseIsLeft(t *testing.T) {
	url := dataURL(sample(t))
	files := tree{"a.js": url + strings.Replace(url, "AGFzbQ", "AAAAAA", 1)}
	workIn(t, files)
	p, err := runWith(t, Job{Paths: []string{"a.js"}}, outline.Options{})
	require.NoError(t, err)
	assert.Contains(t, p.Modules[0].Result.Notes, "it was left as it is, since its compressed size might have grown")
	assert.Equal(t, files, read(t, "."))
}

func TestRecordedModuleInAScriptIsLeft(t *testing.T) {
	before, _ := embedded(t)
	url := dataURL(before)
	for want, files := range map[string]tree{
		"may record its length":   {"a.html": fmt.Sprint(url, len(before))},
		"records a digest":        {"a.html": url + hexMD5(before)},
		"digest that would":       {"a.html": "<meta " + sri256(url) + "><script>" + url + "</script>"},
		"b.js holds its digest":   {"a.html": url, "b.js": sri384(before)},
		"policy holds its digest": {"a.html": "<script>" + url + "</script>", "policy": sri256(url)},
	} {
		workIn(t, files)
		assert.Contains(t, runSmallest(t, "a.html").Modules[0].Notes[0], want)
		assert.Equal(t, files, read(t, "."))
	}
}

func TestScriptThatIsNamedWithItsFolderIsFollowed(t *testing.T) {
	before, after := embedded(t)
	site := func(m, name string) tree {
		return tree{name: dataURL(m), "index.html": name + " " + sri256(dataURL(m)) + " " + hexMD5(m)}
	}
	workIn(t, site(before, "a-Bu87Kycj.js"))
	runSmallest(t, ".", "a-Bu87Kycj.js")
	got := read(t, ".")
	assert.NotContains(t, got, "a-Bu87Kycj.js")
	assert.Equal(t, site(after, got.only(t, "*.js")), got)
}

func TestDigestsFollowAModuleThatShrinksToTheSizeOfAProbe(t *testing.T) {
	small := assemble(t, strings.Repeat(`(func (param i32) (result i32) local.get 0`+
		strings.Repeat(" i32.const 123456789 i32.xor i32.clz", 10)+")", 10))
	result, err := outline.Run(t.Context(), []byte(small), outline.Options{Level: outline.Smallest})
	require.NoError(t, err)
	require.Less(t, len(result.Module), 512)
	before, after := embedded(t)
	site := func(first, second string) tree {
		return tree{"a.js": dataURL(first) + dataURL(second), "index.html": hexMD5(first) + " " + hexMD5(second)}
	}
	workIn(t, site(small, before))
	p := runSmallest(t, ".", "a.js")
	assert.Equal(t, site(string(result.Module), after), read(t, "."))
	assert.Equal(t, hexMD5(string(result.Module)), p.Modules[0].Digests()[hexMD5(small)])
}

func TestModuleInAScriptIsForAJavaScriptEngine(t *testing.T) {
	want, err := outline.Run(t.Context(), []byte(sample(t)), outline.Options{Target: outline.JS})
	require.NoError(t, err)
	workIn(t, tree{"app.wasm": sample(t), "lib.mjs": dataURL(sample(t))})
	p := mustRun(t, Job{Paths: []string{"app.wasm", "lib.mjs"}})
	assert.Less(t, p.Modules[0].Result.Sites, want.Sites, "the sample imports only WASI")
	assert.True(t, dataURL(string(want.Module)) == read(t, ".")["lib.mjs"])
}

// Base64 makes code a third longer. Taken for data, that third would have the guard ask brotli's slowest level.
func TestQuickCompressorsSettleAScriptAsTheyDoItsModule(t *testing.T) {
	module := string(testenv.Corpus(t, "quickjs"))
	workIn(t, tree{"app.wasm": module, "lib.mjs": dataURL(module)})
	for _, m := range mustRun(t, Job{Paths: []string{"app.wasm", "lib.mjs"}}).Modules {
		assert.True(t, m.Changed(), m.In)
		assert.Zero(t, m.Result.After.Brotli, m.In)
	}
}

func TestScriptInAFolderOnlyGetsANote(t *testing.T) {
	glued := strings.ReplaceAll(sample(t), "wasi_snapshot", "glue_snapshot")
	files := tree{"app.wasm": glued, "lib.mjs": dataURL(sample(t))}
	workIn(t, files)
	p := mustRun(t, here())
	assert.Equal(t, files["lib.mjs"], read(t, ".")["lib.mjs"])
	var saving int
	m := p.Modules[0].Result
	_, note, _ := strings.Cut(p.Notes[0], "lib.mjs was left alone: it holds 1 module, and naming it would save about")
	_, err := fmt.Sscan(strings.ReplaceAll(note, ",", ""), &saving)
	require.NoError(t, err, p.Notes)
	assert.InEpsilon(t, m.Before.Code-m.After.Code, saving, 0.2)
}
