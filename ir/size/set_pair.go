package size

// Which file of an old set became which of a new one.
//
// Files pair by path, then by name without a content hash, then by content. Each
// stage takes what the ones before it left. Where several files have one name,
// the most alike pair first.

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"wasm-outline/internal/fingerprint"
	"wasm-outline/internal/ordered"
	"wasm-outline/internal/slice"
)

// A pairing says how a file was known in the other set.
type pairing string

const (
	samePath    pairing = "path"
	sameName    pairing = "name" // but for a content hash, or the folder
	sameContent pairing = "content"
)

const (
	// leastLikeness is the share that files with different names must have in common.
	leastLikeness = 0.5
	// leastOutlinedLikeness is that share where only the old file is outlined. On nine published
	// programs, -Oz left 0.3 to 0.46 in common with the next release, and strangers had 0.1 to 0.3.
	leastOutlinedLikeness = 0.25
	// leastTellingCode is how many bytes of functions it takes to know a file by
	// them alone. Wrappers around data, such as Blazor's assemblies, all have the same few.
	leastTellingCode = 1024
	// samplesPerFunction is how many slots of a function's sketch stand for it.
	samplesPerFunction = 8
)

// A File is a module or a component, and its path within a set, with forward slashes.
type File struct {
	Name string
	Data []byte
}

// Partners returns for each new file its old one, or else a zero File. It pairs as [CompareSets]
// does, but expects the old files to be outlined. It analyses only those whose names do not settle it.
func Partners(ctx context.Context, old, new []File) []File {
	files := slices.Concat(old, new)
	reports, places := make([]*Report, len(files)), map[*Report]int{}
	for i, f := range files {
		reports[i] = &Report{File: f.Name, Totals: Totals{Bytes: len(f.Data)}}
		places[reports[i]] = i
	}
	contents := func(r *Report) fileContents {
		if r.Sections == nil {
			// A damaged file is like no other.
			_ = (&builder{r: r}).addFile(ctx, files[places[r]].Data)
		}
		return contentsOf(r)
	}
	partners := make([]File, len(new))
	p := filePairer{old: reports[:len(old)], new: reports[len(old):], contents: contents}
	for _, c := range p.pairAll(leastOutlinedLikeness) {
		if c.Old != nil && c.New != nil {
			partners[places[c.New]-len(old)] = files[places[c.Old]]
		}
	}
	return partners
}

// pairFiles returns a FileChange, without its Diff, for each file of either list.
func pairFiles(old, new []*Report) []FileChange {
	p := filePairer{old: slices.Clone(old), new: slices.Clone(new), contents: contentsOf}
	return p.pairAll(leastLikeness)
}

func (p *filePairer) pairAll(least float64) []FileChange {
	p.pairAlike(samePath, func(file string) string { return file }, 0)
	p.pairAlike(sameName, Unhashed, 0)
	p.pairAlike(sameName, func(file string) string { return Unhashed(path.Base(file)) }, 0)
	p.pairAlike(sameContent, func(string) string { return "" }, least)
	for _, r := range p.new {
		p.pairs = append(p.pairs, FileChange{New: r})
	}
	for _, r := range p.old {
		p.pairs = append(p.pairs, FileChange{Old: r})
	}
	return p.pairs
}

type filePairer struct {
	old, new []*Report // not yet paired
	pairs    []FileChange
	contents func(*Report) fileContents
}

// pairAlike pairs files whose paths have the same key, and that are at least so alike.
func (p *filePairer) pairAlike(by pairing, key func(file string) string, least float64) {
	type sides struct{ old, new []*Report }
	var byKey ordered.Map[string, sides]
	for _, r := range p.new {
		s := byKey.At(key(r.File))
		s.new = append(s.new, r)
	}
	for _, r := range p.old {
		s := byKey.At(key(r.File))
		s.old = append(s.old, r)
	}
	paired := map[*Report]bool{}
	for _, s := range byKey.Values {
		for _, c := range p.candidatePairs(s.old, s.new, least) {
			if !paired[c.old] && !paired[c.new] {
				paired[c.old], paired[c.new] = true, true
				p.pairs = append(p.pairs, FileChange{Old: c.old, New: c.new, PairedBy: by})
			}
		}
	}
	isPaired := func(r *Report) bool { return paired[r] }
	p.old, p.new = slices.DeleteFunc(p.old, isPaired), slices.DeleteFunc(p.new, isPaired)
}

type candidatePair struct {
	old, new *Report
	likeness float64
}

// candidatePairs lists the pairs that are at least so alike, the best first.
func (p *filePairer) candidatePairs(old, new []*Report, least float64) []candidatePair {
	if len(old) == 0 || len(new) == 0 {
		return nil
	}
	if least == 0 && len(old) == 1 && len(new) == 1 {
		return []candidatePair{{old: old[0], new: new[0]}}
	}
	newContents := slice.Map(new, p.contents)
	var pairs []candidatePair
	for _, r := range old {
		contents := p.contents(r)
		for i, other := range newContents {
			if likeness := contents.likeness(other); likeness >= least {
				pairs = append(pairs, candidatePair{r, new[i], likeness})
			}
		}
	}
	gap := func(c candidatePair) int { return max(c.new.Bytes-c.old.Bytes, c.old.Bytes-c.new.Bytes) }
	slices.SortStableFunc(pairs, func(a, b candidatePair) int {
		return cmp.Or(cmp.Compare(b.likeness, a.likeness), gap(a)-gap(b))
	})
	return pairs
}

// fileContents is what a saved report knows of a file: each data segment by its
// size, and each function by samples that mostly outlast an edit. Each sample
// weighs as much as its function. The lists are sorted by key.
type fileContents struct {
	code, data           []keyedBytes
	codeBytes, dataBytes int
}

type keyedBytes struct {
	key   uint64
	bytes int
}

func contentsOf(r *Report) fileContents {
	var c fileContents
	for i := range r.Functions {
		if f := &r.Functions[i]; !f.Imported() {
			for slot := range samplesPerFunction {
				c.code = append(c.code, keyedBytes{sampleKey(&f.Fingerprint, slot), f.Bytes})
			}
			c.codeBytes += f.Bytes
		}
	}
	for _, s := range r.Data {
		c.data = append(c.data, keyedBytes{uint64(s.Bytes), s.Bytes})
		c.dataBytes += s.Bytes
	}
	byKey := func(a, b keyedBytes) int { return cmp.Or(cmp.Compare(a.key, b.key), b.bytes-a.bytes) }
	slices.SortFunc(c.code, byKey)
	slices.SortFunc(c.data, byKey)
	return c
}

// sampleKey falls back on the shape where a function is too short to fill the slot.
func sampleKey(p *fingerprint.Report, slot int) uint64 {
	if p.Sketch[slot] == 0 {
		return p.Shape
	}
	return uint64(p.Signature)<<32 | uint64(slot)<<16 | uint64(p.Sketch[slot])
}

// likeness is the share of their bytes that two files have in common, from 0 to 1.
func (c fileContents) likeness(other fileContents) float64 {
	code, data := c.codeBytes+other.codeBytes, c.dataBytes+other.dataBytes
	commonCode := commonBytes(c.code, other.code) / samplesPerFunction
	whole := float64(commonCode+commonBytes(c.data, other.data)) / float64(max(1, code+data))
	if min(c.codeBytes, other.codeBytes) < leastTellingCode {
		return whole
	}
	return max(whole, float64(commonCode)/float64(code))
}

// commonBytes adds up the bytes, on both sides, of the entries that both lists have.
func commonBytes(a, b []keyedBytes) (sum int) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].key < b[0].key:
			a = a[1:]
		case a[0].key > b[0].key:
			b = b[1:]
		default:
			sum += a[0].bytes + b[0].bytes
			a, b = a[1:], b[1:]
		}
	}
	return sum
}

var (
	moduleExtension = regexp.MustCompile(`(?i)(\.module)?\.(wasm|wat|[cm]?js|html?)(#\d+)?$`)
	// The hashes that bundlers put in names.
	base64Hash = regexp.MustCompile(`[-.][\w-]{8}$`) // Vite, Rollup and esbuild
	plainWords = regexp.MustCompile(`^[-.]([A-Z]?[a-z]*[-_]?)([-_][A-Z]?[a-z]*)*$`)
	longHash   = regexp.MustCompile(`(^|[-._])[0-9A-Za-z]{8,}`) // webpack, Parcel, Trunk and Blazor
	base36Hash = regexp.MustCompile(`\.[a-z]{10}$`)             // Blazor, where it drew no digit
)

// Unhashed returns a file's path without the content hash that a bundler put in
// its name, and without .gz or .br: "assets/app-Bu87Kycj.wasm" is "assets/app.wasm".
func Unhashed(file string) string {
	folder, name := path.Split(strings.TrimSuffix(strings.TrimSuffix(file, ".gz"), ".br"))
	extension := moduleExtension.FindString(name)
	return folder + withoutHash(strings.TrimSuffix(name, extension)) + extension
}

func withoutHash(name string) string {
	if hash := base64Hash.FindString(name); hash != "" && !plainWords.MatchString(hash) {
		return strings.TrimSuffix(name, hash)
	}
	if hash := base36Hash.FindString(name); hash != "" {
		return strings.TrimSuffix(name, hash)
	}
	for _, at := range slices.Backward(longHash.FindAllStringIndex(name, -1)) {
		token := name[at[0]:at[1]]
		// A name begins with a word, such as "argon2id", unless it is all hash.
		isWord := at[0] == 0 && strings.Trim(token, "0123456789abcdef") != ""
		if !isWord && strings.ContainsAny(token, "0123456789") {
			return name[:at[0]] + name[at[1]:]
		}
	}
	return name
}
