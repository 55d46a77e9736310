package outfile

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"

	"wasm-outline/internal/fspath"

	"github.com/natefinch/atomic"
)

// A stagedFile is an output that is not yet under its own name. It is written,
// then sealed, then committed. Where the system allows, it has no name at all
// until it is sealed, so that not even kill -9 leaves a part of it behind.
type stagedFile struct {
	output  File
	target  string   // where the output's path leads
	temp    string   // beside the target, because a rename cannot leave its volume
	file    *os.File // nil once it is sealed
	unnamed bool

	isNew  bool   // nothing was at the target
	backup string // another name for what was, or ""
}

func tempBeside(path string) string {
	return fspath.In(filepath.Dir(path), ".wasm-outline-"+rand.Text())
}

// stage writes an output beside the file that it will become.
func stage(f File) (*stagedFile, error) {
	s := &stagedFile{output: f, target: f.target()}
	s.temp = tempBeside(s.target)
	s.file, s.unnamed = createUnnamed(filepath.Dir(s.target))
	if !s.unnamed {
		var err error
		s.file, err = os.OpenFile(s.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return nil, err
		}
	}
	if err := s.write(); err != nil {
		s.cleanUp()
		return nil, err
	}
	return s, nil
}

func (s *stagedFile) write() error {
	if old, err := os.Stat(s.target); err == nil {
		if err := s.inherit(old); err != nil {
			return err
		}
	}
	if err := s.output.Contents(s.file); err != nil {
		return err
	}
	// Waiting for the disk can take longer than a whole run. It is worth that
	// only where a power cut could otherwise cost the user an input.
	if fspath.Same(s.output.Path, s.output.Replaces) {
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

// seal does all that can still fail for want of space.
func (s *stagedFile) seal() error {
	if s.file == nil {
		return nil
	}
	if s.unnamed {
		if err := giveName(s.file, s.temp); err != nil {
			return err
		}
	}
	err := s.file.Close()
	s.file = nil
	return err
}

// backUp lets a commit be undone. That takes a hard link, which not every volume has.
func (s *stagedFile) backUp() {
	backup := tempBeside(s.target)
	if _, err := os.Lstat(s.target); err != nil {
		s.isNew = true
	} else if os.Link(s.target, backup) == nil {
		s.backup = backup
	}
}

func (s *stagedFile) commit() error { return atomic.ReplaceFile(s.temp, s.target) }

// undo reports whether it could put back what was there before the commit.
func (s *stagedFile) undo() bool {
	if s.isNew {
		return os.Remove(s.target) == nil
	}
	backup := s.backup
	s.backup = "" // If it cannot be put back, it is the only copy.
	return backup != "" && atomic.ReplaceFile(backup, s.target) == nil
}

// cleanUp removes the backup, and the file unless it was committed.
func (s *stagedFile) cleanUp() {
	if s.file != nil {
		s.file.Close()
	}
	os.Remove(s.temp)
	if s.backup != "" {
		os.Remove(s.backup)
	}
}
