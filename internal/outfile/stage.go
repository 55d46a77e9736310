package outfile

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"wasm-outline/internal/fspath"
)

// A stagedFile is an output that is not yet under its own name. It is written,
// sealed, backed up and committed. Where the system allows, it has no name at all
// until it is sealed, so that not even kill -9 leaves a part of it behind.
type stagedFile struct {
	step
	output  File
	target  string // where the output's path leads
	journal *journal
	file    *os.File // nil once it is sealed
	unnamed bool
	written string // the checksum
}

func newStagedFile(f File, j *journal) *stagedFile {
	target := f.target()
	temp := fspath.Sibling(target, hiddenPrefix+rand.Text())
	s := step{temp: temp, name: filepath.Base(target), moves: filepath.Base(f.Moves)}
	return &stagedFile{step: s, output: f, target: target, journal: j}
}

func (s *stagedFile) write() (err error) {
	s.file, s.unnamed = createUnnamed(filepath.Dir(s.target))
	if !s.unnamed {
		if err := s.journal.enter(s.step); err != nil {
			return err
		}
		if s.file, err = os.OpenFile(s.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
			return err
		}
	}
	if old, err := os.Stat(cmp.Or(s.output.Moves, s.target)); err == nil {
		if err := s.inherit(old); err != nil {
			return err
		}
	}
	hash := sha256.New()
	if err := s.output.Contents(io.MultiWriter(s.file, hash)); err != nil {
		return err
	}
	s.written = string(hash.Sum(nil))
	// Waiting for the disk can take longer than a whole run. It is worth that
	// only where a power cut could otherwise cost the user an input.
	if s.output.Moves != "" || fspath.Same(s.output.Path, s.output.Replaces) {
		return s.file.Sync()
	}
	return nil
}

// inherit gives the file the owner and mode of the one that it will replace.
func (s *stagedFile) inherit(old fs.FileInfo) error {
	keepOwner(s.file, old)
	// A volume without modes, such as FAT, may refuse even a needless change.
	if now, err := s.file.Stat(); err == nil && now.Mode() == old.Mode() {
		return nil
	}
	return s.file.Chmod(old.Mode())
}

// seal gives the file its hidden name, and closes it.
func (s *stagedFile) seal() (err error) {
	if s.file == nil {
		return nil
	}
	if s.unnamed {
		if err = s.journal.enter(s.step); err == nil {
			err = giveName(s.file, s.temp)
		}
	}
	err = cmp.Or(err, s.file.Close())
	s.file = nil
	return err
}

// backUp lets a commit be undone.
func (s *stagedFile) backUp() (err error) {
	if was := s.output.Read; was != nil {
		now, err := os.Stat(s.output.Replaces)
		if err != nil || now.Size() != was.Size() || !now.ModTime().Equal(was.ModTime()) {
			return fmt.Errorf("another program changed %s during this run; nothing was written", s.output.Replaces)
		}
	}
	if old, absent := os.Lstat(s.target); absent != nil {
		err = os.WriteFile(s.temp+noneSuffix, nil, 0o666)
	} else if os.Link(s.target, s.temp+oldSuffix) != nil { // Not every volume has hard links.
		var data []byte
		if data, err = os.ReadFile(s.target); err == nil {
			err = os.WriteFile(s.temp+oldSuffix, data, old.Mode().Perm())
		}
	}
	if err != nil {
		return err
	}
	s.sum = s.written
	return s.journal.enter(s.step)
}

func (s *stagedFile) commit() error {
	if err := atomic.ReplaceFile(s.temp, s.target); err != nil || s.output.Moves == "" {
		return err
	}
	return os.Rename(s.output.Moves, s.temp+movedSuffix)
}
