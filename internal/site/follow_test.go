package site

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
)

// awkward returns modules whose SHA-256 has both characters of base64 that get escaped.
func awkward(t *testing.T) (before, after string) {
	for n := 0; n == 0 || !strings.Contains(sri256(before), "+") || !strings.Contains(sri256(before), "/"); n++ {
		before, after = modules(t, n)
	}
	return before, after
}

func TestDigestsFollow(t *testing.T) {
	before, after := awkward(t)
	for name, site := range map[string]func(module string) tree{
		"in any text file": func(m string) tree {
			return tree{
				"sw.js":      `[{url: "app.wasm", revision: "` + hexMD5(m) + `"}]`,
				"server.cjs": fmt.Sprintf(`"%X"`, sha512.Sum512([]byte(m))),
				"SUMS":       fmt.Sprintf("%x %x app.wasm\r\n", sha256.Sum256([]byte(m)), sha256.Sum224([]byte(m))),
				"a/page.php": "\xe9 " + strings.TrimRight(sri256(m), "=") + " " + sri256("another file"),
			}
		},
		"through a chain": func(m string) tree {
			boot := `{"app.wasm": "` + sri256(m) + `"}`
			page := `<link integrity="` + sri384(boot) + `">`
			return tree{"z/boot.json": boot, "index.html": page, "a.js": hexSHA1(page) + " " + hexSHA1(m)}
		},
		"through compressed files": func(m string) tree {
			boot := sri256(m)
			gz, br := packed(t, infile.Gzip, boot), packed(t, infile.Brotli, sri256(packed(t, infile.Zstd, m)))
			return tree{
				"boot.json": boot, "boot.json.gz": gz, "app.wasm.zst": packed(t, infile.Zstd, m), "only.js.br": br,
				"list.txt": hexMD5(gz) + " " + hexMD5(br),
			}
		},
		"through a policy": func(m string) tree {
			script := "\nload('" + sri256(m) + "')\n"
			page := `<!-- <script> --><script src=a.js></script><SCRIPT data-x="a>b">` + script + "</SCRIPT >"
			return tree{
				"index.html": strings.ReplaceAll(page, "\n", "\r\n"),
				"_headers":   "Content-Security-Policy: script-src '" + sri384(script) + "'",
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			old, want := site(before), site(after)
			old["app.wasm"], want["app.wasm"] = before, after
			assert.Equal(t, want, outlined(t, old))

			workIn(t, old)
			mustRun(t, Job{Paths: []string{"."}, OutDir: "out"})
			assert.Equal(t, want, read(t, "out"))
		})
	}
}

func TestEscapedDigestsFollow(t *testing.T) {
	before, after := awkward(t)
	for _, escapes := range [][]string{{"/", `\/`, "+", `\u002B`}, {"+", "&#x2B;"}, {"+", "&#43;", "/", "&#x2F;"}} {
		got := outlined(t, tree{"app.wasm": before, "page": strings.NewReplacer(escapes...).Replace(sri256(before))})
		assert.Equal(t, sri256(after), got["page"])
	}
}

func TestAngularsManifest(t *testing.T) {
	old := read(t, "testdata/angular")
	got := outlined(t, old)
	require.NotEqual(t, old["app.wasm"], got["app.wasm"])
	want := strings.Replace(old["ngsw.json"], hexSHA1(old["app.wasm"]), hexSHA1(got["app.wasm"]), 1)
	assert.Equal(t, want, got["ngsw.json"])
	assert.Contains(t, want, hexSHA1(got["app.wasm"]))
}

func TestPolicyAllowsTheMendedScript(t *testing.T) {
	got := outlined(t, read(t, "testdata/policy"))
	_, script, _ := strings.Cut(got["index.html"], `<script type="importmap">`)
	script, _, _ = strings.Cut(script, "</script>")
	assert.Contains(t, got["boot.js"], sri256(got["app.wasm"]))
	assert.Contains(t, script, sri256(got["boot.js"]))
	assert.Contains(t, got["index.html"], "'"+sri256(script)+"'")
}

func TestWhatCannotBeMendedIsRefused(t *testing.T) {
	before, _ := awkward(t)
	digest, sum := sri256(before), sha256.Sum256([]byte(before))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(hexMD5(before))
	require.NoError(t, err)
	// The search reads a megabyte at a time.
	straddling := "\x00" + strings.Repeat(" ", 2<<20-30) + hexSHA1(before)
	for name, files := range map[string]tree{
		"percent escapes":  {"www/record": url.QueryEscape(digest)},
		"base64url":        {"www/record": base64.RawURLEncoding.EncodeToString(sum[:])},
		"UTF-16":           {"www/record": utf16},
		"a binary file":    {"www/record": "\x00\x01" + digest},
		"a large one":      {"www/record": straddling},
		"a compressed one": {"www/record": packed(t, infile.Gzip, "\x00"+digest)},
		"another module":   {"www/record.wasm": assemble(t, `(memory 1) (data "`+digest+`")`)},
		"a link out":       {"www/record": linkTo + "../page", "page": digest},
		"an equal file":    {"www/record": digest, "www/app.bin": before},
		"a name in parts":  {"www/record": digest + `"app-" + "Bu87Kycj" + ".wasm"`, "www/app-Bu87Kycj.wasm": before},
	} {
		t.Run(name, func(t *testing.T) {
			files["www/app.wasm"] = before
			workIn(t, files)
			_, err := run(t, Job{Paths: []string{"www"}})
			require.Error(t, err)
			assert.Regexp(t, `^www.record\S* records .* www.app.*outline before the files are hashed$`, err.Error())
			assert.Equal(t, files, read(t, "."))
		})
	}
}

func TestModuleGivenAloneIsLeftIfRecorded(t *testing.T) {
	before, _ := modules(t, 7)
	free, smaller := modules(t, 8)
	gz := packed(t, infile.Gzip, before)
	for _, record := range []string{sri384(before), hexMD5(gz)} {
		one, two := Job{Paths: []string{"app.wasm"}, Out: "app.wasm"}, Job{Paths: []string{"app.wasm", "free.wasm"}}
		for _, job := range []Job{one, two} {
			files := tree{"app.wasm": before, "app.wasm.gz": gz, "free.wasm": free, "boot.cjs": record}
			workIn(t, files)
			p := mustRun(t, job)
			if job.Out == "" {
				files["free.wasm"] = smaller
			}
			assert.Equal(t, files, read(t, "."))
			assert.Contains(t, p.Modules[0].Notes[0], "left as it is, since boot.cjs holds its digest")
		}
	}
}

func TestOnlyTrueCopiesAreOverwritten(t *testing.T) {
	before, after := modules(t, 7)
	other, _ := modules(t, 8)
	strangers := tree{
		"app.wasm.gz": packed(t, infile.Gzip, other), "app.wasm.br": "no brotli at all",
		"data.json.gz": packed(t, infile.Gzip, "other data"), "data.json.br": "nor this",
	}
	site := func(m string) tree {
		files := tree{"app.wasm": m, "app.wasm.zst": packed(t, infile.Zstd, m), "data.json": sri256(m)}
		maps.Copy(files, strangers)
		return files
	}
	workIn(t, site(before))
	p := mustRun(t, here())
	assert.Equal(t, site(after), read(t, "."))
	const why = " was left alone: it has the name of a copy, but other contents"
	assert.ElementsMatch(t, []string{fspath.In(".", "app.wasm.gz") + why, fspath.In(".", "app.wasm.br") + why}, p.Notes)
}

func TestLinksWithinTheFolder(t *testing.T) {
	before, after := modules(t, 7)
	site := func(m string) tree {
		return tree{
			"v2/app.wasm": m, "v2/page": sri256(m), "v2/alias.wasm.gz": packed(t, infile.Gzip, m),
			"v2/alias.wasm": linkTo + "app.wasm", "latest": linkTo + "v2", "page": linkTo + "v2/page",
		}
	}
	assert.Equal(t, site(after), outlined(t, site(before)))

	workIn(t, site(before))
	mustRun(t, Job{Paths: []string{"."}, OutDir: "out"})
	got := read(t, "out")
	for _, name := range []string{"v2/app.wasm", "v2/alias.wasm", "latest/app.wasm", "latest/alias.wasm"} {
		assert.Equal(t, after, got[name], name)
	}
	for _, name := range []string{"page", "v2/page", "latest/page"} {
		assert.Equal(t, sri256(after), got[name], name)
	}
}

func TestDigestThatMayBeBase64URLIsNotGuessed(t *testing.T) {
	var before, after string
	for n := 0; strings.ContainsAny(sri256(before), "+/") || !strings.ContainsAny(sri256(after), "+/"); n++ {
		before, after = modules(t, n)
	}
	padded := func(m string) string { return strings.TrimPrefix(sri256(m), "sha256-") }
	site := func(m string) tree {
		return tree{"app.wasm": m, "page": strings.TrimRight(sri256(m), "="), "etag": padded(m)}
	}
	assert.Equal(t, site(after), outlined(t, site(before)))

	// A Python wheel lists its files so.
	files := tree{"app.wasm": before, "RECORD": "app.wasm,sha256=" + strings.TrimRight(padded(before), "=")}
	workIn(t, files)
	_, err := run(t, here())
	require.ErrorContains(t, err, "RECORD records a digest of")
	assert.Equal(t, files, read(t, "."))
}

func TestFileThatChangedMeanwhileIsNotOverwritten(t *testing.T) {
	before, _ := modules(t, 7)
	for _, name := range []string{"app.wasm", "page"} {
		files := tree{"app.wasm": before, "page": sri256(before)}
		workIn(t, files)
		p, err := Open(t.Context(), here())
		require.NoError(t, err)
		require.NoError(t, p.Outline(t.Context()))
		files[name] = "rebuilt"
		write(t, tree{name: files[name]})
		require.ErrorContains(t, p.Write(t.Context()), name+" during this run")
		assert.Equal(t, files, read(t, "."))
	}
}
