package site

// The digests of files, and how they are spelt.

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"regexp"
	"strings"

	"wasm-outline/internal/infile"
	"wasm-outline/internal/script"
	"wasm-outline/internal/site/internal/needle"
	"wasm-outline/internal/slice"
)

// sums returns the digests of data by each algorithm.
func sums(data []byte) [][]byte {
	hashes := []hash.Hash{md5.New(), sha1.New(), sha256.New224(), sha256.New(), sha512.New384(), sha512.New()}
	return slice.Map(hashes, func(h hash.Hash) []byte {
		h.Write(data)
		return h.Sum(nil)
	})
}

// digests remembers those of each slice, since copies share theirs and every round asks again.
type digests map[*byte][]string

// of returns the digests of data: in hex, in capital hex and in
// base64. The last has no padding, which browsers do not insist on.
func (d digests) of(data []byte) []string {
	if len(data) == 0 {
		return nil
	}
	if d[&data[0]] == nil {
		for _, sum := range sums(data) {
			digits, text := hex.EncodeToString(sum), base64.RawStdEncoding.EncodeToString(sum)
			d[&data[0]] = append(d[&data[0]], digits, strings.ToUpper(digits), text)
		}
	}
	return d[&data[0]]
}

// A table says what takes the place of each digest and name.
type table struct {
	// next has "" where equal files come to differ. Such a digest is left for the check to find.
	next needle.Set
	// remains has what must not be left anywhere, each with words for the user.
	remains needle.Set
	// causes has what changes the files of each name and of each hash. It is empty as long as addresses stay.
	causes map[string][]string
	known  digests
}

func newTable(known digests, files []*file) table {
	t := table{needle.Set{}, needle.Set{}, map[string][]string{}, known}
	for _, f := range files {
		versions := [][2][]byte{{f.old, f.new}, {f.oldStored, f.newStored}}
		if f.changed() {
			old, new := recordable(f.old), recordable(f.new)
			for i := range min(len(old), len(new)) {
				versions = append(versions, [2][]byte{old[i], new[i]})
			}
		}
		for _, v := range versions {
			t.addDigests(known.of(v[0]), known.of(v[1]), f.from)
		}
	}
	return t
}

// recordable returns the parts of a text that have digests of their own: the modules in
// its strings, and its inline scripts, which a Content-Security-Policy allows by digest.
func recordable(contents []byte) [][]byte {
	if infile.IsBinary(contents) {
		return nil
	}
	return append(script.All(contents), inlineScripts(contents)...)
}

var inlineScript = regexp.MustCompile(
	`(?is)<(?:!--.*?-->|(?:script|style)\b(?:"[^"]*"|'[^']*'|[^>])*>(.*?)</(?:script|style)\s*>)`)

// inlineScripts returns a page's scripts and styles as a browser hashes them, with \n for each line end.
func inlineScripts(page []byte) (scripts [][]byte) {
	lineEnds := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	for _, match := range inlineScript.FindAllSubmatch(page, -1) {
		scripts = append(scripts, []byte(lineEnds.Replace(string(match[1]))))
	}
	return scripts
}

func (t table) add(old, new string) {
	if earlier, ok := t.next[old]; ok && earlier != new {
		new = ""
	}
	t.next[old] = new
}

// addDigests enters those of a file that stays the same too, since an equal file may not.
func (t table) addDigests(old, new []string, path string) {
	for i := range min(len(old), len(new)) {
		next := ""
		if old[i] != new[i] {
			next = new[i]
			addNeedles(t.remains, old[i], "a digest of "+path)
		}
		if !strings.ContainsAny(old[i], "+/") && strings.ContainsAny(next, "+/") {
			// The old digest reads the same in base64url, and the new one does not. Only
			// the prefix of an integrity value, or padding, says that plain base64 is meant.
			t.add("-"+old[i], "-"+next)
			t.add(old[i]+"=", next+"=")
			continue
		}
		// JSON and HTML writers escape two characters of base64.
		for _, plus := range []string{"+", `\u002B`, `\u002b`, "&#x2B;", "&#43;"} {
			for _, slash := range []string{"/", `\/`, "&#x2F;"} {
				t.add(strings.ReplaceAll(strings.ReplaceAll(old[i], "/", slash), "+", plus), next)
			}
		}
	}
}

// minNeedle characters of base64 do not occur by chance.
const minNeedle = 10

// addNeedles adds a digest, and the stretches of it that any way of escaping base64 leaves alone.
func addNeedles(n needle.Set, digest, meaning string) {
	n[digest] = meaning
	for stretch := range strings.FieldsFuncSeq(digest, func(r rune) bool { return r == '+' || r == '/' }) {
		if len(stretch) >= minNeedle {
			n[stretch] = meaning
		}
	}
}
