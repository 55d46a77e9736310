package outfile

import (
	"io"
	"os"
	"path/filepath"
	"slices"
)

// maxOpen is how many staged files stay open, and so unnamed. A process may be
// allowed as few as 256 descriptors.
const maxOpen = 128

// A batch is staged files that take their names together.
type batch struct {
	journal
	files   []*stagedFile
	folders []string // those made for them, each after its parent
}

// stage writes the files, none of which is a stream, beside their targets.
func (b *batch) stage(files []File) error {
	for _, f := range files {
		b.path = journalOf(f.target()) // that of the last stays
		if f.MakeFolders {
			if err := b.makeFolder(filepath.Dir(f.target())); err != nil {
				return f.failed(err)
			}
		}
	}
	if err := Recover(b.path); err != nil {
		return err
	}
	for i, f := range files {
		s := newStagedFile(f, &b.journal)
		b.files = append(b.files, s)
		err := s.write()
		if err == nil && i >= maxOpen {
			err = s.seal()
		}
		if err != nil {
			return f.failed(err)
		}
	}
	return nil
}

// makeFolder is os.MkdirAll, and remembers what it made.
func (b *batch) makeFolder(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); err == nil || parent == path {
		return err
	}
	if err := b.makeFolder(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o777); err != nil {
		return err
	}
	b.folders = append(b.folders, path)
	return nil
}

// commit gives each file its name. A rename can still be refused, as for a file
// that is mounted, or open on Windows. Then cleanUp undoes the earlier ones.
func (b *batch) commit() error {
	for _, phase := range []func(*stagedFile) error{(*stagedFile).seal, (*stagedFile).backUp, (*stagedFile).commit} {
		for _, s := range b.files {
			if err := phase(s); err != nil {
				return s.output.failed(err)
			}
		}
	}
	_, err := io.WriteString(b.file, doneLine)
	return File{Path: b.path}.failed(err)
}

// cleanUp leaves no hidden file, and undoes all unless commit succeeded.
func (b *batch) cleanUp() (err error) {
	for _, s := range b.files {
		s.file.Close()
	}
	if b.file.Close() == nil {
		err = Recover(b.path)
	}
	for _, folder := range slices.Backward(b.folders) {
		os.Remove(folder) // only if it is empty
	}
	return err
}
