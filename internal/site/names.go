package site

// Names that hold a hash, such as app-Bu87Kycj.wasm. A server tells browsers to keep
// such a file for good. If it changed under that name, a returning visitor would have
// the old bytes and the new digest, and the browser would refuse them.
//
// Taking a word for a hash does little harm: its file is renamed with all mentions,
// or the check refuses. Taking a hash for a word locks visitors out.

import (
	"cmp"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-set/v3"
)

var (
	// Rollup's hashes have eight characters, which may include - and _.
	hashSized = regexp.MustCompile(`-([\w-]{8})\.|([[:alnum:]]{8,128})`)
	pageName  = regexp.MustCompile(`(?i)\.(x?html?|php)(\.|$)`)
	hexHash   = regexp.MustCompile(`^(\d*[a-f][\da-f]*|\d{16,})$`)
	words     = regexp.MustCompile(`^([A-Z]?[a-z]*([A-Z][a-z]{3,})*\d*([-_]|$))+$`)
)

// A part is a stretch of a file's name that is long enough for a hash.
type part struct {
	text  string
	sure  bool // it is no word, number or version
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
		sure := hexHash.MatchString(text) || !words.MatchString(text) && (start > 0 || mixed)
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

// rename gives another hash to each changed file that has one in its name, and enters the names in t.
//
// Scripts may name each other, so the new hash cannot come from the mended contents.
// It comes from what decides those: the old hash and the new modules.
func (p *Plan) rename(t table) {
	all, sums := sha256.New(), map[*Module][sha256.Size]byte{}
	for _, f := range p.files {
		if _, seen := sums[f.module]; !seen && f.module != nil && f.module.Changed() {
			sum := sha256.Sum256(f.module.Result.Module)
			sums[f.module] = sum
			all.Write(sum[:])
		}
	}
	sums[nil] = [sha256.Size]byte(all.Sum(nil))

	newPaths := set.New[string](0)
	hashes := hashesOf(p.files)
	for f, hash := range hashes {
		path := cmp.Or(f.from, f.to)
		name := filepath.Base(path)
		f.renamed = ""
		if f.changed() && (f.module == nil || !f.module.alone) {
			// It starts with a letter, so that a later run knows it for a hash.
			made := fmt.Sprintf("f%x", sha512.Sum512(fmt.Append(nil, hash, sums[f.module])))[:len(hash)]
			f.renamed = strings.ReplaceAll(name, hash, cmp.Or(t.next[hash], made)) // It may be a digest.
			t.remains[hash] = "the name of " + path
			newPaths.Insert(f.path())
		}
		t.add(name, cmp.Or(f.renamed, name))
	}
	// Files may share a hash, as Trunk's script and module do.
	for f := range hashes {
		if name := t.next[filepath.Base(cmp.Or(f.from, f.to))]; name != "" {
			t.remains[name] = ""
		}
	}
	// A build that does not empty its folder leaves an earlier run's outputs there. They are overwritten.
	p.files = slices.DeleteFunc(p.files, func(f *file) bool { return newPaths.Contains(f.to) })
}
