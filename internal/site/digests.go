package site

// How digests are spelt, replaced and searched for.

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// digests remembers those of each slice, since copies share theirs and every round asks again.
type digests map[*byte][]string

// of returns the digests of data by each algorithm: in hex, in capital hex and in
// base64. The last has no padding, which browsers do not insist on.
func (d digests) of(data []byte) []string {
	if len(data) == 0 {
		return nil
	}
	if d[&data[0]] == nil {
		hashes := []hash.Hash{md5.New(), sha1.New(), sha256.New224(), sha256.New(), sha512.New384(), sha512.New()}
		for _, h := range hashes {
			h.Write(data)
			digits, text := hex.EncodeToString(h.Sum(nil)), base64.RawStdEncoding.EncodeToString(h.Sum(nil))
			d[&data[0]] = append(d[&data[0]], digits, strings.ToUpper(digits), text)
		}
	}
	return d[&data[0]]
}

// A table says what takes the place of each digest and name.
type table struct {
	// next has "" where equal files come to differ. Such a digest is left for the check to find.
	next    map[string]string
	remains needles
}

func newTable(known digests, files []*file) table {
	t := table{map[string]string{}, needles{}}
	for _, f := range files {
		versions := [][2][]byte{{f.old, f.new}, {f.oldStored, f.newStored}}
		if f.changed() && isText(f.old) {
			// A Content-Security-Policy allows an inline script by its digest.
			old, new := inlineScripts(f.old), inlineScripts(f.new)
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

func (t table) addDigests(old, new []string, path string) {
	if old == nil || new == nil {
		return
	}
	for i := range new {
		// JSON and HTML writers escape two characters of base64.
		for _, plus := range []string{"+", `\u002B`, `\u002b`, "&#x2B;", "&#43;"} {
			for _, slash := range []string{"/", `\/`, "&#x2F;"} {
				spelt := strings.ReplaceAll(strings.ReplaceAll(old[i], "/", slash), "+", plus)
				if old[i] == new[i] {
					t.add(spelt, spelt)
				} else {
					t.add(spelt, new[i])
				}
			}
		}
	}
	if old[0] != new[0] {
		t.remains.addDigests(old, "a digest of "+path)
	}
}

// replacer leaves in place what has no single successor.
func (t table) replacer() *strings.Replacer {
	return longestFirst(t.next, func(old, new string) string { return cmp.Or(new, old) })
}

func longestFirst(table map[string]string, replacement func(key, value string) string) *strings.Replacer {
	var pairs []string
	for _, key := range slices.SortedFunc(maps.Keys(table), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, key, replacement(key, table[key]))
	}
	return strings.NewReplacer(pairs...)
}

// needles are strings to search for, each with what it stands for. One that stands
// for "" hides those within it.
type needles map[string]string

// minNeedle characters of base64 do not occur by chance.
const minNeedle = 10

// addDigests adds the stretches that any way of escaping base64 leaves alone.
func (n needles) addDigests(digests []string, what string) {
	for _, digest := range digests {
		n[digest] = what
		for stretch := range strings.FieldsFuncSeq(digest, func(r rune) bool { return r == '+' || r == '/' }) {
			if len(stretch) >= minNeedle {
				n[stretch] = what
			}
		}
	}
}

// searcher returns a function that says what the needles in a stream stand for. It
// passes over zero bytes, and so reads UTF-16 too.
func (n needles) searcher() func(io.Reader) ([]string, error) {
	const chunk, mark = 1 << 20, "\x00"
	marker := longestFirst(n, func(_, what string) string { return mark + what + mark })
	return func(r io.Reader) (found []string, _ error) {
		for text := ""; ; {
			data, err := io.ReadAll(io.LimitReader(r, chunk))
			text += string(bytes.ReplaceAll(data, []byte(mark), nil))
			// What follows the last quote or line end may be the start of a needle.
			end := strings.LastIndexAny(text, "\"'\n") + 1
			if len(data) < chunk || len(text)-end > chunk {
				end = len(text)
			}
			for i, part := range strings.Split(marker.Replace(text[:end]), mark) {
				if i%2 == 1 && part != "" {
					found = append(found, part)
				}
			}
			if text = text[end:]; len(data) < chunk {
				return found, err
			}
		}
	}
}
