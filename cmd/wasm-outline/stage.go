package main

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// A stagedFile is an output that is not yet under its own name. It is written,
// then sealed, then committed. Where the system allows, it has no name at all
// until it is sealed, so that not even kill -9 leaves a part of it behind.
type stagedFile struct {
	output  output
	target  string // where the output's path leads
	temp    string // beside the target, because a rename cannot leave its volume
	file    *os.File
	unnamed bool
}

// stage writes an output beside the file that it will become.
func stage(o output) (*stagedFile, error) {
	s := &stagedFile{output: o, target: resolve(o.path)}
	dir := filepath.Dir(s.target)
	s.temp = filepath.Join(dir, ".wasm-outline-"+rand.Text())
	if s.file, s.unnamed = createUnnamed(dir); !s.unnamed {
		var err error
		if s.file, err = os.OpenFile(s.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
			return nil, err
		}
	}
	if err := s.write(); err != nil {
		s.discard()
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
	if _, err := s.file.Write(s.output.data); err != nil {
		return err
	}
	// Waiting for the disk can take longer than a whole run. It is worth that
	// only where a power cut could otherwise cost the user an input.
	if sameFile(s.output.path, s.output.replaces) {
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
	if s.unnamed {
		if err := giveName(s.file, s.temp); err != nil {
			return err
		}
	}
	return s.file.Close()
}

func (s *stagedFile) commit() error { return atomic.ReplaceFile(s.temp, s.target) }

// discard removes the file, unless it was committed.
func (s *stagedFile) discard() {
	s.file.Close()
	os.Remove(s.temp)
}
