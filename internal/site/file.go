package site

// The files of a plan, and how each is stored.

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"wasm-outline/internal/display"
	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/outfile"
	"wasm-outline/internal/parallel"
	"wasm-outline/internal/slice"
)

// A file is one path in a plan. A module, each compressed copy of it and each link
// to it are separate files, which share their contents.
type file struct {
	from    string // the file that it succeeds, or "" if it is a new one
	to      string // where it goes, or "" if it may not be written
	renamed string // the base name that it gets instead, if any
	through bool   // a symbolic link at to stays, and its target is replaced
	binary  bool   // it is known not to be text

	module *Module       // whose outlining makes its contents, or nil
	result func() []byte // returns them, once that is done

	// The contents, not compressed: as they were, as outlining made them, and after mending.
	// They are nil for a file that has no module and needs no mending.
	old, made, new []byte
	// The compressed bytes of old and new, for a file that is stored so.
	oldStored, newStored []byte

	stays bool // there is nothing to write
}

func (f *file) changed() bool { return !bytes.Equal(f.old, f.new) }

func (f *file) inPlace() bool { return fspath.Same(f.from, f.to) }

func (f *file) isAlone() bool { return f.module != nil && f.module.alone }

// route returns the places that a file comes from and goes to.
func (f *file) route() [2]string { return [2]string{fspath.RealPlace(f.from), fspath.RealPlace(f.to)} }

// path returns where the file will lie in the end.
func (f *file) path() string { return fspath.Sibling(f.to, cmp.Or(f.renamed, filepath.Base(f.to))) }

// add plans a file, after those that stand for it: its compressed copies, the links
// that lead to it, and theirs. A file is a copy only if it holds the same bytes.
func (p *Plan) add(f file) {
	if f.from != "" && !p.planned.Insert(f.route()) {
		return
	}
	addCopy := func(from, to string) {
		other := f
		other.from, other.to = from, to
		switch {
		case f.from == "" || !fspath.IsFile(from) || p.planned.Contains(other.route()):
		case infile.Holds(from, f.old):
			p.add(other)
		default:
			p.note("%s was left alone: it has the name of a copy, but other contents", from)
		}
	}
	for _, form := range slices.Backward(infile.Forms(f.from)[1:]) {
		addCopy(form, infile.PlainName(f.to)+filepath.Ext(form))
	}
	real := fspath.Real(f.from)
	if f.inPlace() {
		real = fspath.RealPlace(f.from) // If that is a link, its target does not change.
	}
	for _, link := range p.byReal[real] {
		addCopy(link.Path, p.destination(link))
	}
	p.files = append(p.files, &f)
}

// compressAll compresses each file that is stored so and has new contents. It
// reports whether there was any.
func (p *Plan) compressAll(ctx context.Context) (bool, error) {
	due := slice.Filter(p.files, func(f *file) bool { return f.new != nil && f.newStored == nil })
	err := parallel.Over(ctx, due, func(f *file) error { return f.compress(ctx) })
	return slices.ContainsFunc(due, func(f *file) bool { return f.newStored != nil }), err
}

// compress stores a new file as its name says, and any other as its predecessor was:
// the Internet Computer's tools keep gzip under the name .wasm too.
func (f *file) compress(ctx context.Context) (err error) {
	format := infile.CompressionOf(f.to)
	if f.from != "" {
		was, _ := infile.Open(f.from) // It has been read before.
		was.Close()
		format = was.Compression
		if format != infile.Uncompressed {
			f.oldStored, err = os.ReadFile(f.from)
		}
	}
	f.newStored = f.oldStored
	if err == nil && format != infile.Uncompressed && f.changed() {
		f.newStored, err = format.Encode(ctx, f.new)
	}
	return err
}

// account decides which files need writing, and lists them for the user.
func (p *Plan) account() {
	replaced := map[string]*file{}
	for _, f := range p.files {
		mirrored := f.module != nil && !f.inPlace()
		f.stays = f.from != "" && !f.changed() && !mirrored && f.renamed == ""
		if !f.stays {
			replaced[fspath.RealPlace(f.to)] = f
		}
	}
	for _, f := range p.files {
		if !f.stays && !f.through && fspath.IsLink(f.to) {
			// A link stays if its target will have the right bytes, and both keep their names.
			target := replaced[fspath.Real(f.to)]
			f.stays = target != nil && f.renamed == "" && target.renamed == "" && bytes.Equal(f.new, target.new)
			if !f.stays {
				p.note("%s was a link and is now a file", f.to)
			}
		}
		if !f.stays {
			p.list(f)
		}
	}
}

func (p *Plan) list(f *file) {
	if f.renamed != "" && f.from != "" {
		p.Renamed[f.to] = f.path()
	}
	if m := f.module; m == nil && f.from != "" {
		p.Mended = append(p.Mended, f.path())
	} else if m != nil && f.to != m.to {
		m.Written = append(m.Written, f.path())
	}
	if was, is := len(f.oldStored), len(f.newStored); was > 0 && is > was && infile.IsBinary(f.new) {
		f.module.note("%s grew from %s to %s bytes", filepath.Base(f.path()), display.Comma(was), display.Comma(is))
	}
}

// transfer returns what the plan reads and writes, for package outfile.
func (p *Plan) transfer() (inputs []string, outputs []outfile.File) {
	for _, f := range p.files {
		inputs = append(inputs, f.from)
		if f.stays || f.to == "" {
			continue
		}
		out := outfile.File{Path: f.to, Contents: outfile.Bytes(f.new), Binary: f.binary, KeepTarget: !f.through}
		out.MakeFolders = p.job.OutDir != "" && (!f.through || fspath.IsWithin(f.to, p.job.OutDir))
		if f.newStored != nil {
			out.Contents, out.Binary = outfile.Bytes(f.newStored), true
		}
		if f.inPlace() {
			out.Replaces = f.from
			if found := p.byReal[fspath.Real(f.from)]; found != nil {
				out.Read = found[0].Info
			}
		}
		if f.renamed != "" {
			out.Path, out.Moves = f.path(), out.Replaces
		}
		outputs = append(outputs, out)
	}
	return append(inputs, p.job.Inputs...), outputs
}
