package main

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// A stagedFile is an output written in full, but not yet under its own name.
type stagedFile struct {
	output output
	target string // where the output's path leads
	temp   string
}

// stage writes an output beside the file that it will become, with that file's
// mode if there is one.
func stage(o output) (*stagedFile, error) {
	s := &stagedFile{output: o, target: resolve(o.path)}
	s.temp = filepath.Join(filepath.Dir(s.target), ".wasm-outline-"+rand.Text())
	f, err := os.OpenFile(s.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	if old, statErr := os.Stat(s.target); statErr == nil {
		err = f.Chmod(old.Mode())
	}
	if err == nil {
		_, err = f.Write(o.data)
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		s.discard()
		return nil, err
	}
	return s, nil
}

func (s *stagedFile) commit() error { return atomic.ReplaceFile(s.temp, s.target) }

// discard removes the file, unless it was committed.
func (s *stagedFile) discard() { os.Remove(s.temp) }
