package outfile

// The journal, by which a later run undoes one that was killed.
//
// Each hidden file is entered before it is made. Before any output takes its name,
// all are entered again with their checksums. A last line says that all have their
// names. Undoing touches only a file that still has its checksum, so it does no
// harm to a folder that was built again in the meantime.

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"wasm-outline/internal/fspath"
)

const (
	hiddenPrefix  = ".wasm-outline-"
	journalSuffix = ".journal"
	stepFormat    = "%q %q %q %q\n"
	doneLine      = "done\n"

	// These follow the name of a staged file.
	oldSuffix   = ".old"   // what the output replaced
	noneSuffix  = ".none"  // an empty mark that it replaced nothing
	movedSuffix = ".moved" // the file of File.Moves
)

// A step is what it takes to undo the writing of one file.
type step struct {
	temp        string // the staged file, beside the target because a rename cannot leave its volume
	name, moves string // of the target and of File.Moves, in that folder
	sum         string // of the new contents, once the old ones are safe
}

func (s step) beside(name string) string { return fspath.Sibling(s.temp, filepath.Base(name)) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// checksum returns "" for a file that cannot be read.
func checksum(path string) string {
	if !fspath.IsFile(path) {
		return ""
	}
	f, _ := os.Open(path) // A nil file fails to be read.
	defer f.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, f); err != nil {
		return ""
	}
	return string(hash.Sum(nil))
}

func (s step) undo() error {
	target := s.beside(s.name)
	if s.sum == "" || s.sum != checksum(target) {
		return nil
	}
	if exists(s.temp+movedSuffix) && !exists(s.beside(s.moves)) {
		if err := os.Rename(s.temp+movedSuffix, s.beside(s.moves)); err != nil {
			return err
		}
	}
	switch {
	case exists(s.temp + oldSuffix):
		return atomic.ReplaceFile(s.temp+oldSuffix, target)
	case exists(s.temp + noneSuffix):
		return os.Remove(target)
	}
	return nil
}

// A journal's file is made with its first entry.
type journal struct {
	path string
	file *os.File
}

// journalOf returns where the journal lies of a run whose last output goes to target.
func journalOf(target string) string {
	sum := sha256.Sum256([]byte(filepath.Base(target)))
	return fspath.Sibling(target, fmt.Sprintf("%s%x%s", hiddenPrefix, sum[:8], journalSuffix))
}

func (j *journal) enter(s step) (err error) {
	if j.file == nil {
		if j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
			return err
		}
		lock(j.file)
	}
	// A relative path still holds after the folder has been moved or copied.
	s.temp = fspath.RealPlace(s.temp)
	if relative, err := filepath.Rel(filepath.Dir(fspath.RealPlace(j.path)), s.temp); err == nil {
		s.temp = relative
	}
	_, err = fmt.Fprintf(j.file, stepFormat, s.temp, s.name, s.moves, s.sum)
	return err
}

// IsHidden reports whether a path is that of a file which only a killed run leaves behind.
func IsHidden(path string) bool { return strings.HasPrefix(filepath.Base(path), hiddenPrefix) }

// Recover undoes a run that was killed, unless all its outputs had their names, and
// removes its hidden files. The path is that of its journal, or of its last output.
// Any other path is ignored. The error is an [*Error].
func Recover(path string) error {
	if !IsHidden(path) || filepath.Ext(path) != journalSuffix {
		path = journalOf(path)
	}
	if !fspath.IsFile(path) {
		return nil
	}
	if file, err := os.Open(path); err == nil {
		lock(file) // This waits for a run that is still writing.
		file.Close()
	}
	text, err := os.ReadFile(path)
	var steps []step
	for line := range bytes.Lines(text) {
		var s step
		_, torn := fmt.Sscanf(string(line), stepFormat, &s.temp, &s.name, &s.moves, &s.sum)
		if !filepath.IsAbs(s.temp) {
			s.temp = fspath.Sibling(path, s.temp)
		}
		if torn == nil && IsHidden(s.temp) {
			steps = append(steps, s)
			if !bytes.HasSuffix(text, []byte(doneLine)) {
				err = errors.Join(err, s.undo())
			}
		}
	}
	if err == nil { // Otherwise a hidden file may be the only copy of an input.
		for _, s := range steps {
			for _, suffix := range []string{"", oldSuffix, noneSuffix, movedSuffix} {
				os.Remove(s.temp + suffix)
			}
		}
		err = os.Remove(path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return &Error{path, fmt.Errorf("an unfinished run could not be undone: %w", err)}
	}
	return nil
}
