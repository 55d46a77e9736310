package site

// The one rule: when a file changes, whatever records it follows, until nothing more
// changes. A file is recorded by its digests and by a name that holds a hash.
//
//	app-1f3a9c0e.wasm  changes, so
//	boot.js            gets its new digest and name, so
//	index.html         gets the new digest of boot.js in an inline script, so
//	_headers           gets the new digest of that script in its policy
//
// Each round mends every text file from its first contents, by a table of all that
// has changed so far. That ends, because no file can hold a digest that depends on
// its own, and new names do not depend on the rounds.

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync/atomic"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/parallel"
	"wasm-outline/internal/site/internal/needle"
	"wasm-outline/ir/binary"
)

// maxTextBytes is more than any page, script or source map. A larger file is checked, and not mended.
const maxTextBytes = 256 << 20

const outlineSooner = "nothing was written, so outline before the files are hashed"

// follow adds to the plan what records its files, and checks the outcome.
func (p *Plan) follow(ctx context.Context) error {
	inFolder := func(e infile.Entry) bool { return e.Root != "" }
	if !slices.ContainsFunc(p.files, (*file).changed) || !slices.ContainsFunc(p.entries, inFolder) {
		return nil
	}
	p.addTheRest()
	known := digests{}
	recorded := false // Names change only once some file has needed mending.
	for {
		t, count := newTable(known, p.files), len(p.files)
		if recorded {
			if err := p.rename(t); err != nil {
				return err
			}
		}
		changed, err := p.mendAll(ctx, t)
		recorded = recorded || changed
		if err == nil && !changed { // Compressing is slow, so it waits until the texts have settled.
			changed, err = p.compressAll(ctx)
		}
		if err != nil {
			return err
		}
		if changed || count != len(p.files) {
			continue
		}
		if recorded {
			err = p.checkFolders()
		}
		return cmp.Or(err, p.check(ctx, t.remains.Finder()))
	}
}

// addTheRest adds the files of the folders that have no part in the plan yet.
func (p *Plan) addTheRest() {
	taken, sizes := p.places(), set.New[int64](0)
	for _, f := range p.files {
		sizes.InsertSlice([]int64{int64(len(f.old)), int64(len(f.oldStored))})
	}
	for _, e := range p.entries {
		f := &file{from: e.Path, to: p.destination(e)}
		if e.Root == "" || taken.Contains(e.Place) || !p.planned.Insert(f.route()) {
			continue
		}
		// One that equals a planned file shares its digests, and will not follow it.
		if size := e.Info.Size(); size > 0 && sizes.Contains(size) {
			f.old, _ = infile.Read(e.Path)
			f.made, f.new = f.old, f.old
		}
		p.files = append(p.files, f)
	}
}

// places returns those that the plan reads or writes.
func (p *Plan) places() *set.Set[string] {
	var paths []string
	for _, f := range p.files {
		paths = append(paths, f.from, f.to)
	}
	return set.FromFunc(paths, fspath.RealPlace)
}

// mendAll reports whether any file came out otherwise than in the round before.
func (p *Plan) mendAll(ctx context.Context, t table) (bool, error) {
	var changed atomic.Bool
	next := t.next.Finder()
	err := parallel.Each(ctx, len(p.files), func(i int) {
		if p.files[i].mend(t, next) {
			changed.Store(true)
		}
	})
	return changed.Load(), err
}

// mend keeps a file's contents in memory only if they change.
func (f *file) mend(t table, r *needle.Finder) (changed bool) {
	old, made, last := f.old, f.made, f.new
	if made == nil && !f.binary && f.to != "" {
		old = readText(f.from)
		made, last, f.binary = old, old, old == nil
	}
	next := made
	switch {
	case f.to == "":
	case f.module != nil && infile.IsBinary(made):
		next = relinked(made, r)
	case isText(made):
		next = r.Replace(t.withNewQueries(made))
	}
	if bytes.Equal(next, last) {
		return false
	}
	f.old, f.made, f.new, f.newStored = old, made, next, nil
	return true
}

func isText(data []byte) bool { return bytes.IndexByte(data, 0) < 0 }

// readText returns nil for a file that is no text, or cannot be read.
func readText(path string) []byte {
	f, _ := infile.Open(path) // After an error it has no head, or fails again.
	defer f.Close()
	if len(f.Head) == 0 || !isText(f.Head) {
		return nil
	}
	text, err := f.ReadAll(maxTextBytes)
	if err != nil || !isText(text) {
		return nil
	}
	return text
}

// relinked returns a module whose links have the new names of its side files. Those are as long as the old.
func relinked(module []byte, r *needle.Finder) []byte {
	sourceMap, dwarf := infile.Links(module)
	for section, link := range map[string]string{"sourceMappingURL": sourceMap, "external_debug_info": dwarf} {
		spell := func(link string) []byte { return binary.AppendBytes(binary.AppendBytes(nil, section), link) }
		if next := string(r.Replace([]byte(link))); next != link && len(next) == len(link) {
			module = bytes.ReplaceAll(module, spell(link), spell(next))
		}
	}
	return module
}

// check looks in every file, as it will be, for what is left of an old digest or name.
func (p *Plan) check(ctx context.Context, remains *needle.Finder) error {
	return parallel.Over(ctx, p.files, func(f *file) error {
		var contents io.Reader = bytes.NewReader(f.new)
		if f.new == nil {
			stored, err := infile.Open(f.from)
			if err != nil {
				return unlessDamaged(err)
			}
			defer stored.Close()
			contents = stored
		}
		found, err := remains.Search(contents)
		if len(found) == 0 {
			return infile.Error(f.from, unlessDamaged(err))
		}
		why := "in a form that cannot be updated"
		if f.to == "" {
			why = "and is a link to a file outside the folder"
		}
		return fmt.Errorf("%s records %s %s; %s", cmp.Or(f.from, f.to), found[0], why, outlineSooner)
	})
}

// unlessDamaged lets pass a file that only has the name of a compressed one: nobody else can read it either.
func unlessDamaged(err error) error {
	if errors.Is(err, infile.ErrDamaged) {
		return nil
	}
	return err
}

// spareRecorded leaves as it is each module that is replaced without its folder, if
// a text file beside it records it. What records that file in turn is out of sight.
func (p *Plan) spareRecorded(ctx context.Context) error {
	old, known, owners := needle.Set{}, digests{}, map[string]*Module{}
	folders := map[string]string{} // a path in each
	for _, f := range p.files {
		if m := f.module; m != nil && m.alone && !m.Wrapper && f.inPlace() {
			stored, _ := os.ReadFile(f.from)
			for _, digest := range slices.Concat(known.of(f.old), known.of(stored), m.innerDigests()) {
				addNeedles(old, digest, f.from)
			}
			owners[f.from], folders[fspath.Sibling(f.from, ".")] = m, f.from
		}
	}
	finder, taken := old.Finder(), p.places()
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		for _, path := range fspath.Siblings(folders[folder]) {
			if taken.Contains(fspath.RealPlace(path)) || ctx.Err() != nil {
				continue
			}
			found, _ := finder.Search(bytes.NewReader(readText(path)))
			for _, recorded := range found {
				if m := owners[recorded]; !m.spared {
					m.spared = true
					m.note("it was left as it is, since %s holds its digest; give the folder to update both", path)
				}
			}
		}
	}
	return ctx.Err()
}
