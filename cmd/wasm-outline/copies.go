package main

// Compressing outputs, and keeping true the compressed copies that a server
// hands out in their stead: app.wasm.gz and app.wasm.br beside app.wasm.

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/display"
	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// copiesOf returns the compressed copies that lie beside a file. Of a link it
// gives those beside its target too.
func copiesOf(path string) (copies []string) {
	if fspath.IsStream(path) {
		return nil
	}
	for _, home := range homes(path) {
		for _, suffix := range []string{".gz", ".br"} {
			file := infile.PlainName(home) + suffix
			if fspath.IsFile(file) && !fspath.Same(file, path) && !containsFile(copies, file) {
				copies = append(copies, file)
			}
		}
	}
	return copies
}

// encode returns the files that outputs come to. Each is compressed if it is to
// be, and brings along the copies of its predecessor.
func encode(ctx context.Context, outputs []output) (files []output, notes []string, _ error) {
	for _, o := range outputs {
		switch {
		case o.encoded || o.predecessor() == "":
			files = append(files, o)
		case !o.isUnchanged():
			copies, left := o.changedCopies()
			files = append(append(files, copies...), o)
			notes = append(notes, left...)
		case !o.inPlace():
			stored, err := o.asStored()
			if err != nil {
				return nil, nil, err
			}
			files = append(files, stored...)
		}
	}
	err := parallel.For(ctx, len(files), func() func(int) error {
		return func(i int) error { return files[i].compress(ctx) }
	})
	return files, notes, err
}

// isUnchanged reports whether the predecessor will serve as it is.
func (o output) isUnchanged() bool {
	old := o.predecessor()
	if o.compression() != headOf(old) {
		return false
	}
	data, err := infile.Read(old)
	return err == nil && bytes.Equal(data, o.data)
}

// copies returns an output like o for each copy of its predecessor.
func (o output) copies() (copies []output) {
	for _, old := range copiesOf(o.predecessor()) {
		c := o
		c.keepTarget = true
		if o.inPlace() {
			c.path = old
			c.replaces = old
		} else {
			c.path = infile.PlainName(o.path) + filepath.Ext(old)
			c.succeeds = old
		}
		// A link and its target may each have copies, which a mirror has once.
		if !slices.ContainsFunc(copies, func(other output) bool { return other.path == c.path }) {
			copies = append(copies, c)
		}
	}
	return copies
}

// changedCopies is copies, but for a file that only has the name of one it gives a note.
func (o output) changedCopies() (copies []output, notes []string) {
	for _, c := range o.copies() {
		if holdsAnotherProgram(c.predecessor(), o.predecessor()) {
			notes = append(notes, fmt.Sprintf("%s was left alone: it holds another program than %s", c.predecessor(), o.predecessor()))
		} else {
			copies = append(copies, c)
		}
	}
	return copies, notes
}

// asStored returns an output and its copies with the very bytes of their predecessors.
func (o output) asStored() (files []output, err error) {
	for _, f := range append(o.copies(), o) {
		f.data, err = os.ReadFile(f.succeeds)
		if err != nil {
			return nil, infile.Error(f.succeeds, err)
		}
		f.encoded = true
		files = append(files, f)
	}
	return files, nil
}

// holdsAnotherProgram reports whether a file that is named like a copy of a
// module has what the module could not give back: other exports, or metadata of
// its own. A copy of an earlier build has neither, and is merely stale.
func holdsAnotherProgram(copyPath, modulePath string) bool {
	other, module := skimFile(copyPath), skimFile(modulePath)
	if other == nil || module == nil {
		return false
	}
	ownMetadata := func(c ir.Custom) bool { return !debuginfo.IsDebug(c.Name) && module.Custom(c.Name) == nil }
	return !slices.Equal(exportNames(other), exportNames(module)) || slices.ContainsFunc(other.Customs, ownMetadata)
}

// skimFile returns nil unless the file holds a core module, in the binary format.
func skimFile(path string) *ir.Module {
	data, err := infile.Read(path)
	if err != nil {
		return nil
	}
	m, err := binary.Skim(data)
	if err != nil {
		return nil
	}
	return m
}

func exportNames(m *ir.Module) (names []string) {
	for _, e := range m.Exports {
		names = append(names, e.Name)
	}
	slices.Sort(names)
	return names
}

// compression goes by the name, or else by the predecessor: the Internet
// Computer's tools keep gzip under the name .wasm too.
func (o output) compression() infile.Compression {
	c := infile.CompressionOf(o.path)
	if old := o.predecessor(); c == infile.Uncompressed && old != "" {
		return headOf(old)
	}
	return c
}

func (o *output) compress(ctx context.Context) (err error) {
	if o.encoded {
		return nil
	}
	o.encoded = true
	c := o.compression()
	if c == infile.Uncompressed {
		return nil
	}
	o.binary = true
	o.data, err = c.Encode(ctx, o.data)
	return err
}

// growthNote says so if a compressed module, once encoded, is larger than its predecessor.
func (o output) growthNote() []string {
	c := o.compression()
	old, err := os.Stat(o.predecessor())
	if c == infile.Uncompressed || err != nil || old.Size() >= int64(len(o.data)) {
		return nil
	}
	return []string{fmt.Sprintf("%s grew from %s to %s bytes",
		filepath.Base(o.path), display.Comma(old.Size()), display.Comma(len(o.data)))}
}
