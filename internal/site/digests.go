package site

// How digests are spelt, replaced and searched for.

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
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
	next    needles
	remains needles
}

func newTable(known digests, files []*file) table {
	t := table{needles{}, needles{}}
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

// addDigests enters those of a file that stays the same too, since an equal file may not.
func (t table) addDigests(old, new []string, path string) {
	for i := range min(len(old), len(new)) {
		next := ""
		if old[i] != new[i] {
			next = new[i]
			t.remains.addDigest(old[i], "a digest of "+path)
		}
		// JSON and HTML writers escape two characters of base64.
		for _, plus := range []string{"+", `\u002B`, `\u002b`, "&#x2B;", "&#43;"} {
			for _, slash := range []string{"/", `\/`, "&#x2F;"} {
				t.add(strings.ReplaceAll(strings.ReplaceAll(old[i], "/", slash), "+", plus), next)
			}
		}
	}
}

// needles are strings of at least eight bytes, each with what it stands for. One
// that stands for "" only hides those within it.
type needles map[string]string

// finder returns a function that reports the needles in a text, and of several at
// one place the longest. Sites are large, and it is far quicker than strings.Replacer.
func (n needles) finder() func(text []byte, found func(start, end int, meaning string)) {
	const bits, goldenRatio = 18, 0x9e3779b97f4a7c15
	slot := func(text []byte) uint64 { return binary.LittleEndian.Uint64(text) * goldenRatio >> (64 - bits) }
	used, slots := make([]bool, 1<<bits), map[uint64][]string{}
	for _, needle := range slices.SortedFunc(maps.Keys(n), func(a, b string) int { return len(b) - len(a) }) {
		s := slot([]byte(needle))
		used[s], slots[s] = true, append(slots[s], needle)
	}
	return func(text []byte, found func(start, end int, meaning string)) {
		for at := 0; at+8 <= len(text); at++ {
			if !used[slot(text[at:])] {
				continue
			}
			for _, needle := range slots[slot(text[at:])] {
				if bytes.HasPrefix(text[at:], []byte(needle)) {
					if n[needle] != "" {
						found(at, at+len(needle), n[needle])
					}
					at += len(needle) - 1
					break
				}
			}
		}
	}
}

// A replacer returns a text with each needle's meaning in its place.
type replacer func(text []byte) []byte

func (n needles) replacer() replacer {
	find := n.finder()
	return func(text []byte) (mended []byte) {
		done := 0
		find(text, func(start, end int, meaning string) {
			mended, done = append(append(mended, text[done:start]...), meaning...), end
		})
		return append(mended, text[done:]...)
	}
}

// minNeedle characters of base64 do not occur by chance.
const minNeedle = 10

// addDigest also adds the stretches that any way of escaping base64 leaves alone.
func (n needles) addDigest(digest, meaning string) {
	n[digest] = meaning
	for stretch := range strings.FieldsFuncSeq(digest, func(r rune) bool { return r == '+' || r == '/' }) {
		if len(stretch) >= minNeedle {
			n[stretch] = meaning
		}
	}
}

// searcher returns a function that says what the needles in a stream stand for. It
// passes over zero bytes, and so reads UTF-16 too.
func (n needles) searcher() func(io.Reader) ([]string, error) {
	const chunk = 1 << 20
	find := n.finder()
	return func(r io.Reader) (found []string, _ error) {
		for text := []byte{}; ; {
			data, err := io.ReadAll(io.LimitReader(r, chunk))
			text = append(text, bytes.ReplaceAll(data, []byte{0}, nil)...)
			// What follows the last quote or line end may be the start of a needle.
			end := bytes.LastIndexAny(text, "\"'\n") + 1
			if len(data) < chunk || len(text)-end > chunk {
				end = len(text)
			}
			find(text[:end], func(_, _ int, meaning string) { found = append(found, meaning) })
			if text = text[end:]; len(data) < chunk {
				return found, err
			}
		}
	}
}
