package main

// Subresource integrity. A page or manifest may hold the digest of a module, as
// Trunk's index.html and Blazor's blazor.boot.json do, and a browser refuses the
// module once that no longer fits. So the digest is replaced, and then that of
// the file which held it, wherever that is held in turn.
//
// https://www.w3.org/TR/SRI/

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
)

// maxHolderBytes is more than any page or script. It keeps data files from being read.
const maxHolderBytes = 32 << 20

// JSON and HTML writers escape some characters of base64.
var digestEscapes = []string{`\/`, "/", `\u002B`, "+", `\u002b`, "+", "&#x2B;", "+", "&#43;", "+", "&#x2F;", "/"}

var digestPattern = sync.OnceValue(func() *regexp.Regexp {
	character := `[A-Za-z0-9+/]`
	for escape := range slices.Chunk(digestEscapes, 2) {
		character += "|" + regexp.QuoteMeta(escape[0])
	}
	return regexp.MustCompile(`sha(?:256|384|512)-(?:` + character + `)+={0,2}`)
})

// digestsOf returns the digests of data, without padding, which browsers do not insist on.
func digestsOf(data []byte) [3]string {
	a, b, c := sha256.Sum256(data), sha512.Sum384(data), sha512.Sum512(data)
	text := base64.RawStdEncoding.EncodeToString
	return [...]string{"sha256-" + text(a[:]), "sha384-" + text(b[:]), "sha512-" + text(c[:])}
}

// A digestMap gives the new digest for each old one, or "" where equal files came to differ.
type digestMap map[string]string

func (m digestMap) add(old, new []byte) {
	newDigests := digestsOf(new)
	for i, digest := range digestsOf(old) {
		if earlier, ok := m[digest]; ok && earlier != newDigests[i] {
			m[digest] = ""
		} else {
			m[digest] = newDigests[i]
		}
	}
}

// apply returns text with its digests replaced, and whether each had just one successor.
func (m digestMap) apply(text []byte) (_ []byte, sure bool) {
	unescape := strings.NewReplacer(digestEscapes...)
	sure = true
	text = digestPattern().ReplaceAllFunc(text, func(spelt []byte) []byte {
		bare := bytes.TrimRight(spelt, "=")
		old := unescape.Replace(string(bare))
		new, known := m[old]
		sure = sure && (!known || new != "")
		if new == "" || new == old {
			return spelt
		}
		return append([]byte(new), spelt[len(bare):]...)
	})
	return text, sure
}

// A holder is a file with digests in it.
type holder struct {
	from     string
	to       string // "" if it lies outside the folders that were given
	old, new []byte
}

func hasHolderName(name string) bool {
	return slices.Contains([]string{".html", ".htm", ".json", ".js", ".mjs"}, strings.ToLower(filepath.Ext(infile.PlainName(name))))
}

// updateDigests returns, encoded, the files in the given folders that hold a
// digest of what the runs changed. For those that lie beside a module which was
// given by itself, it returns notes.
func updateDigests(ctx context.Context, runs []*moduleRun, given *scope) (_ []output, notes []string, _ error) {
	holders, err := findHolders(runs, given)
	if err != nil || len(holders) == 0 {
		return nil, nil, err
	}
	digests, err := changedDigests(runs)
	if err != nil {
		return nil, nil, err
	}
	if err := settle(holders, digests); err != nil {
		return nil, nil, err
	}
	var outputs []output
	for _, h := range holders {
		switch {
		case bytes.Equal(h.old, h.new):
		case h.to == "":
			notes = append(notes, fmt.Sprintf("%s holds a digest of the module as it was, which a browser will hold it to; "+
				"--in-place on the folder updates such digests", h.from))
		default:
			outputs = append(outputs, output{path: h.to, data: h.new, replaces: h.from, succeeds: h.from, makeFolders: true})
		}
	}
	outputs, _, err = encode(ctx, outputs)
	return outputs, notes, err
}

func findHolders(runs []*moduleRun, given *scope) (holders []*holder, _ error) {
	seen := map[string]bool{}
	add := func(from, to string) {
		info, err := os.Stat(from)
		if err != nil || info.Size() > maxHolderBytes || seen[fspath.Real(from)] {
			return
		}
		seen[fspath.Real(from)] = true
		if text, err := infile.Read(from); err == nil && digestPattern().Match(text) {
			holders = append(holders, &holder{from: from, to: to, old: text, new: text})
		}
	}
	if given != nil {
		folders := slices.DeleteFunc(slices.Clone(given.paths), func(path string) bool { return !fspath.IsFolder(path) })
		files, err := infile.Walk(folders...)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			if hasHolderName(f.Name) && (infile.CompressionOf(f.Name) == infile.Uncompressed || !fspath.IsFile(infile.PlainName(f.Path))) && !given.isOutput(f) && !given.leadsOut(f) {
				add(f.Path, given.destination(f))
			}
		}
	}
	for _, r := range runs {
		folder := fspath.Sibling(r.in, ".")
		if r.searched || seen[folder] || !r.side.inPlace() || bytes.Equal(r.module, r.outlined) {
			continue
		}
		seen[folder] = true
		isPlainHolder := func(name string) bool {
			return hasHolderName(name) && infile.CompressionOf(name) == infile.Uncompressed
		}
		for _, file := range filesBeside(r.in, isPlainHolder) {
			add(file, "")
		}
	}
	return holders, nil
}

// changedDigests covers each file as it is stored, and each module as a server decodes it.
func changedDigests(runs []*moduleRun) (digestMap, error) {
	digests := digestMap{}
	for _, r := range runs {
		if r.wrapper {
			continue
		}
		digests.add(r.module, r.outlined)
		for _, o := range r.outputs {
			if o.predecessor() == "" {
				continue
			}
			old, err := os.ReadFile(o.predecessor())
			if err != nil {
				return nil, infile.Error(o.predecessor(), err)
			}
			if !bytes.Equal(old, r.module) {
				digests.add(old, o.data)
			}
		}
	}
	return digests, nil
}

// settle rewrites the holders until none changes. That ends, because no file
// can hold a digest that depends on its own.
func settle(holders []*holder, digests digestMap) error {
	for changed := true; changed; {
		changed = false
		for _, h := range holders {
			text, sure := digests.apply(h.old)
			if !sure && h.to != "" {
				return fmt.Errorf("%s holds the digest of several equal files that would no longer be equal; outline before it is made", h.from)
			}
			if bytes.Equal(text, h.new) {
				continue
			}
			h.new = text
			if h.to != "" {
				changed = true
				digests.replace(h.old, text)
			}
		}
	}
	return nil
}

// replace is add for a file whose new contents have changed again.
func (m digestMap) replace(old, new []byte) {
	for _, digest := range digestsOf(old) {
		delete(m, digest)
	}
	m.add(old, new)
}
