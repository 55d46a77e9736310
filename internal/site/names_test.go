package site

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/infile"
)

func TestHashesInNames(t *testing.T) {
	want := map[string]string{
		"vite/app-Bu87Kycj.wasm": "Bu87Kycj", "vite/my-app-D-_a1bCd.js.map": "D-_a1bCd", "vite/Xy3kQ9za.js": "Xy3kQ9za",
		"vite/app-Bukwycja.wasm": "Bukwycja", "vite/a-b-c-de-fg-hi.js": "de-fg-hi", "vite/manifest.json": "",
		"vite/my-lib-x-Bu87Kycj.js": "Bu87Kycj", "esbuild/main-ABCDEFGH.js": "ABCDEFGH",
		"trunk/app-1a2b3c4d5e6f7a8b_bg.wasm.br":    "1a2b3c4d5e6f7a8b",
		"webpack/0123456789abcdef0123.module.wasm": "0123456789abcdef0123", "parcel/app.a1234567.wasm": "a1234567",
		"net/dotnet.runtime.v06hirbjsv.js": "v06hirbjsv", "net/dotnet.native.qwertzuiop.wasm": "qwertzuiop",
		"net/Microsoft.JSInterop.x3kd9s0a2m.wasm": "x3kd9s0a2m", "net/blazor.webassembly.js": "",
	}
	for name := range strings.FieldsSeq(`ort-wasm-simd-threaded.wasm asset-manifest.json service-worker-assets.js
		secp256k1.wasm OpenJPEG.wasm data-20240101.json app-x86-simd.wasm sqlite3-worker1.js lib.WebAssembly.js`) {
		want["plain/"+name] = ""
	}
	var files []*file
	for path := range want {
		files = append(files, &file{from: path})
	}
	hashes := hashesOf(files)
	for _, f := range files {
		assert.Equal(t, want[f.from], hashes[f], f.from)
	}
}

func TestImmutableNameChanges(t *testing.T) {
	old := read(t, "testdata/immutable")
	got := outlined(t, old)
	name := got.only(t, "app-????????.wasm")
	require.NotContains(t, old, name)
	mend := strings.NewReplacer("app-Bu87Kycj.wasm", name, sri384(old["app-Bu87Kycj.wasm"]), sri384(got[name]))
	assert.Equal(t, tree{name: got[name], "index.html": mend.Replace(old["index.html"])}, got)
}

func TestNamesStayWhereNoDigestIsRecorded(t *testing.T) {
	before, after := modules(t, 7)
	site := func(m string) tree { return tree{"app-Bu87Kycj.wasm": m, "index-Cx91Lmzq.js": "app-Bu87Kycj.wasm"} }
	assert.Equal(t, site(after), outlined(t, site(before)))
}

// hashedSite has two scripts that name each other, and one that does not change, but
// finds the module by its own URL.
func hashedSite(t *testing.T, module, wasm, a, b string) tree {
	glue := strings.Replace(wasm, "_bg.wasm", ".js", 1)
	scriptA, scriptB := "import './"+b+"'; load('"+wasm+"', '"+sri256(module)+"')", "import './"+a+"'"
	return tree{
		wasm: module, wasm + ".gz": packed(t, infile.Gzip, module), "alias.wasm": linkTo + wasm,
		a: scriptA, b: scriptB, b + ".br": packed(t, infile.Brotli, scriptB),
		glue:         `fetch(import.meta.url.replace(/\.js$/, "_bg.wasm"))`,
		"index.html": glue + " " + b + " " + sri384(scriptB),
	}
}

func TestMentionsFollowNewNames(t *testing.T) {
	before, after := modules(t, 7)
	old := hashedSite(t, before, "app-1a2b3c4d5e6f7a8b_bg.wasm", "a-Bu87Kycj.js", "b-Cx91Lmzq.js")
	got := outlined(t, old)
	wasm, a, b := got.only(t, "app-*.wasm"), got.only(t, "a-*.js"), got.only(t, "b-*.js")
	for _, name := range []string{wasm, a, b} {
		assert.NotContains(t, old, name)
	}
	want := hashedSite(t, after, wasm, a, b)
	want["alias.wasm"] = after // As a link it would lead nowhere.
	assert.Equal(t, want, got)

	// A build that does not empty the folder writes the old files beside the new.
	delete(old, "alias.wasm")
	write(t, old)
	mustRun(t, here())
	assert.Equal(t, want, read(t, "."))

	// Other options may give another module, and then every name is another.
	named := assemble(t, `(func $f (export "f") (result i32) i32.const 6 i32.const 7 i32.mul)`)
	other := outlined(t, hashedSite(t, named, "app-1a2b3c4d5e6f7a8b_bg.wasm", "a-Bu87Kycj.js", "b-Cx91Lmzq.js"))
	for _, name := range []string{wasm, a, b} {
		assert.NotContains(t, other, name)
	}
}

func TestNameThatIsADigestStaysOne(t *testing.T) {
	before, after := modules(t, 7)
	site := func(m string) tree { return tree{hexMD5(m) + ".wasm": m, "main.js": `"` + hexMD5(m) + `" + ".wasm"`} }
	assert.Equal(t, site(after), outlined(t, site(before)))
}

func TestModuleLinksToItsRenamedMap(t *testing.T) {
	before, _ := modules(t, 7)
	before = withSection(before, "sourceMappingURL", "app-Bu87Kycj.wasm.map")
	got := outlined(t, tree{
		"app-Bu87Kycj.wasm": before, "app-Bu87Kycj.wasm.map": sourceMap, "page": sri256(before) + " app-Bu87Kycj.wasm",
	})
	name := got.only(t, "*.wasm")
	link, _ := infile.Links([]byte(got[name]))
	assert.NotEqual(t, "app-Bu87Kycj.wasm", name)
	assert.Equal(t, name+".map", link)
	assert.Equal(t, link, got.only(t, "*.map"))
	assert.Equal(t, sri256(got[name])+" "+name, got["page"])
}

func TestNewSideFileOverwritesNothingInASite(t *testing.T) {
	before, _ := modules(t, 7)
	// Its link is the longer, so that the module does not grow by the new one.
	const old = "maps/of/every/module/in/this/site/app.map"
	before = withSection(before, "sourceMappingURL", old)
	got := outlined(t, tree{
		"app-Bu87Kycj.wasm": before, old: sourceMap, "app-Bu87Kycj.wasm.map": "a linker's map", "page": sri256(before),
	})
	name := got.only(t, "*.wasm")
	link, _ := infile.Links([]byte(got[name]))
	assert.Equal(t, name+".outlined.map", link)
	assert.Contains(t, got[link], "a.c")
	assert.Equal(t, sourceMap, got[old])
	assert.Equal(t, "a linker's map", got[name+".map"])
}

func TestPagesKeepTheirAddresses(t *testing.T) {
	before, after := modules(t, 7)
	site := func(m string) tree {
		return tree{"app.wasm": m, "intro-to-web3apps.html": sri256(m), "post-1a2b3c4d.html": sri256(m)}
	}
	assert.Equal(t, site(after), outlined(t, site(before)))
}

// Workbox puts its runtime, with eight hexadecimal digits, among files whose last word has eight letters.
func TestHexadecimalHashMakesNoHashOfAWord(t *testing.T) {
	before, after := modules(t, 7)
	site := func(m string) tree {
		return tree{"app.wasm": m, "workbox-1a2b3c4d.js": "precache", "sw-precache.js": hexMD5(m)}
	}
	assert.Equal(t, site(after), outlined(t, site(before)))
}

func TestHashInAQueryChanges(t *testing.T) {
	before, after := modules(t, 7)
	const kept = ` "other.wasm?v=1f3a9c0e" "app.wasm?v=1.2.3" "app.wasm?download"`
	for _, query := range []string{"?v=" + hexSHA1(before)[:10], "?Bu87Kycj", "?id=" + hexMD5(before)} {
		script := `fetch("/lib/app.wasm` + query + `")`
		got := outlined(t, tree{"lib/app.wasm": before, "a.js": script + kept, "page": sri256(before)})
		assert.NotContains(t, got["a.js"], query)
		assert.Len(t, got["a.js"], len(script+kept))
		assert.True(t, strings.HasSuffix(got["a.js"], `")`+kept), got["a.js"])
		assert.Equal(t, strings.HasPrefix(query, "?id="), strings.Contains(got["a.js"], hexMD5(after)))
	}
	unrecorded := func(m string) tree { return tree{"app.wasm": m, "a.js": `"app.wasm?v=1f3a9c0e"`} }
	assert.Equal(t, unrecorded(after), outlined(t, unrecorded(before)))
}

func TestHashInAFolderIsRefusedWhereADigestIsRecorded(t *testing.T) {
	before, after := modules(t, 7)
	files := tree{"static/1f3a9c0e/lib/app.wasm": before, "index.html": sri256(before)}
	workIn(t, files)
	_, err := run(t, here())
	require.ErrorContains(t, err, "by the hash in 1f3a9c0e; nothing was written")
	assert.Equal(t, files, read(t, "."))

	assert.Equal(t, tree{"1f3a9c0e/app.wasm": after}, outlined(t, tree{"1f3a9c0e/app.wasm": before}))
	site := func(m string) tree { return tree{"webassembly/v20240101/app.wasm": m, "index.html": sri256(m)} }
	assert.Equal(t, site(after), outlined(t, site(before)))
}
