package site

// Names that hold a hash, such as app-Bu87Kycj.wasm. A server tells browsers to keep
// such a file for good. If it changed under that name, a returning visitor would have
// the old bytes and the new digest, and the browser would refuse them.
//
// Taking a word for a hash does little harm: its file is renamed with all mentions,
// or the check refuses. Taking a hash for a word locks visitors out.

import (
	"bytes"
	"cmp"
	"crypto/sha512"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wasm-outline/internal/infile"
	"wasm-outline/internal/slice"

	"github.com/hashicorp/go-set/v3"
)

var (
	// Rollup's hashes have eight characters, which may include - and _.
	hashSized = regexp.MustCompile(`-([\w-]{8})\.|([[:alnum:]]{8,128})`)
	queryHash = regexp.MustCompile(`\?(?:\w+=)?([\w-]{8,128})`)
	pageName  = regexp.MustCompile(`(?i)\.(x?html?|php)(\.|$)`)
	hexHash   = regexp.MustCompile(`^(\d*[a-f][\da-f]*|\d{16,})$`)
	words     = regexp.MustCompile(`^([A-Z]?[a-z]*([A-Z][a-z]{3,})*\d*([-_]|$))+$`)
)

// isHash reports whether a text is no word, number or version.
func isHash(text string) bool { return hexHash.MatchString(text) || !words.MatchString(text) }

// A part is a stretch of a file's name that is long enough for a hash.
type part struct {
	text  string
	sure  bool // it is a hash, whatever the other files are called
	first bool // the name begins with it
	// Parts have one shape if they lie in one folder, follow the same character, are as long,
	// and are both hexadecimal or both not.
	shape string
}

func partsOf(path string) (parts []part) {
	folder, name := filepath.Split(path)
	if pageName.MatchString(name) {
		return nil // Its address is in bookmarks and other sites, which cannot follow.
	}
	for _, match := range hashSized.FindAllStringSubmatchIndex(strings.TrimSuffix(name, filepath.Ext(name))+".", -1) {
		start, end := max(match[2], match[4]), max(match[3], match[5])
		text := name[start:end]
		// The first part is more often a name such as secp256k1, so it has to mix its cases too.
		mixed := text != strings.ToLower(text) && strings.ContainsAny(text, "0123456789")
		sure := hexHash.MatchString(text) || isHash(text) && (start > 0 || mixed)
		isHex := strings.Trim(text, "0123456789abcdef") == ""
		shape := fmt.Sprint(folder, name[max(0, start-1):start], len(text), isHex)
		parts = append(parts, part{text, sure, start == 0, shape})
	}
	return parts
}

// hashesOf returns the hash in each name that has one. A hash that happens to read
// as a word is known by its shape, which it shares with the bundler's other files.
func hashesOf(files []*file) map[*file]string {
	hashes, shapes := map[*file]string{}, set.New[string](0)
	for _, byShape := range []bool{false, true} {
		for _, f := range files {
			for _, p := range partsOf(cmp.Or(f.from, f.to)) {
				if p.sure || byShape && hashes[f] == "" && !p.first && shapes.Contains(p.shape) {
					hashes[f] = p.text
					shapes.Insert(p.shape)
				}
			}
		}
	}
	return hashes
}

// addCauses enters what decides the new contents of each changed file, under its name and under its hash.
// Scripts may name each other, so a new hash cannot come from the mended contents. It comes from a
// module's own output, and for any other file from all the outputs.
func (p *Plan) addCauses(t table, hashes map[*file]string) {
	outputOf := func(m *Module) string { return *slice.Last(t.known.of(m.Result.Module)) }
	all := fmt.Sprint(slice.Map(slice.Filter(p.Modules, (*Module).Changed), outputOf))
	for _, f := range slice.Filter(p.files, func(f *file) bool { return f.changed() && !f.isAlone() }) {
		cause := all
		if m := f.module; m != nil && m.Changed() && !m.Script { // A script may be mended too.
			cause = outputOf(m)
		}
		for _, key := range []string{hashes[f], filepath.Base(f.to)} {
			t.causes[key] = slice.Distinct(append(t.causes[key], cause))
		}
	}
}

// newHash returns one as long as the old. It starts with a letter, so that a later run knows it for a hash.
func (t table) newHash(old string, causes []string) string {
	made := fmt.Sprintf("f%x", sha512.Sum512(fmt.Append(nil, old, causes)))
	return cmp.Or(t.next[old], made[:len(old)]) // It may be a digest.
}

// rename gives another hash to each changed file that has one in its name, and enters the names in t.
// Files that share a hash go on sharing one: wasm-bindgen's script finds its module by its own URL.
func (p *Plan) rename(t table) (err error) {
	hashes, newPaths := hashesOf(p.files), set.New[string](0)
	p.addCauses(t, hashes)
	for f, hash := range hashes {
		path := cmp.Or(f.from, f.to)
		name := filepath.Base(path)
		f.renamed = ""
		if t.causes[hash] == nil || f.to == "" || f.isAlone() {
			continue
		}
		if f.new == nil {
			if f.old, err = infile.Read(path); err != nil {
				return err
			}
			f.made, f.new = f.old, f.old
		}
		f.renamed = strings.ReplaceAll(name, hash, t.newHash(hash, t.causes[hash]))
		t.add(name, f.renamed)
		t.remains[hash], t.remains[f.renamed] = "the name of "+path, ""
		newPaths.Insert(f.path())
	}
	// A build that does not empty its folder leaves an earlier run's outputs there. They are overwritten.
	p.files = slices.DeleteFunc(p.files, func(f *file) bool { return newPaths.Contains(f.to) })
	return nil
}

// withNewQueries gives another hash to each mention of a changed file such as app.wasm?v=1f3a9c0e.
func (t table) withNewQueries(text []byte) []byte {
	const longestName = 255
	mended := slices.Clone(text)
	for _, match := range queryHash.FindAllSubmatchIndex(text, -1) {
		before, hash := text[max(0, match[0]-longestName):match[0]], string(text[match[2]:match[3]])
		name := before[bytes.LastIndexAny(before, "/\"'`=( \t\n")+1:]
		if causes := t.causes[string(name)]; causes != nil && isHash(hash) {
			copy(mended[match[2]:], t.newHash(hash, causes))
		}
	}
	return mended
}

// checkFolders refuses to change a file whose only hash is in the name of a folder above it.
func (p *Plan) checkFolders() error {
	keepsName := map[string]bool{}
	for _, f := range p.files {
		keepsName[f.from] = f.changed() && f.renamed == "" && !pageName.MatchString(f.from)
	}
	for _, e := range slice.Filter(p.entries, func(e infile.Entry) bool { return keepsName[e.Path] }) {
		for folder := range strings.SplitSeq(path.Dir(e.Name), "/") {
			if slices.ContainsFunc(partsOf(folder+"."), func(p part) bool { return p.sure }) {
				return fmt.Errorf("%s would change, but browsers may keep it for good by the hash in %s; %s",
					e.Path, folder, outlineSooner)
			}
		}
	}
	return nil
}
