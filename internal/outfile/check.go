package outfile

// What can be known to fail before anything is written.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"wasm-outline/internal/fspath"

	"golang.org/x/term"
)

// Check refuses files that would overwrite each other or an input, or that
// plainly cannot be written. It does not ask for their contents, so a command
// calls it before its work, to fail early. It passes over a file
// without a path. The error is an [*Error].
func Check(inputs []string, files ...File) error {
	read, written := placeSet{}, placeSet{}
	for _, input := range inputs {
		if input != "" && !fspath.IsStream(input) {
			read.add(fspath.Resolve(input), input)
		}
	}
	stdoutTaken := false
	for _, f := range files {
		if f.Path == "" {
			continue
		}
		if err := f.checkPlace(); err != nil {
			return f.failed(err)
		}
		if fspath.OwnStream(f.Path) == os.Stdout {
			if stdoutTaken {
				return f.failed(errTaken)
			}
			stdoutTaken = true
		}
		if fspath.IsStream(f.Path) {
			continue
		}
		target := f.target()
		if written.find(target) != "" {
			return f.failed(errTaken)
		}
		if input := read.find(target); input != "" && !fspath.Same(input, f.Replaces) {
			return f.failed(fmt.Errorf("that would overwrite the input %s", input))
		}
		written.add(target, f.Path)
	}
	return nil
}

var errTaken = errors.New("two outputs would go there")

func (f File) checkPlace() error {
	if stream := fspath.OwnStream(f.Path); stream != nil {
		return f.checkTerminal(stream)
	}
	info, err := os.Stat(f.Path)
	switch {
	case err == nil && info.IsDir(), os.IsPathSeparator(f.Path[len(f.Path)-1]):
		return errors.New("it is a folder; name a file in it")
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case f.MakeFolders:
		return nil
	}
	if _, err = os.Stat(filepath.Dir(f.target())); errors.Is(err, fs.ErrNotExist) {
		return errors.New("its folder does not exist")
	}
	return err
}

func (f File) checkTerminal(stream *os.File) error {
	if f.Binary && term.IsTerminal(int(stream.Fd())) {
		return errors.New("it is a terminal, and the output is binary; redirect it or name a file")
	}
	return nil
}

// A placeSet holds places by their names in lower case, each with the path that led to it.
type placeSet map[string][]struct{ place, by string }

func (s placeSet) add(place, by string) {
	key := strings.ToLower(filepath.Base(place))
	s[key] = append(s[key], struct{ place, by string }{place, by})
}

// find returns the path that led to a place, or "".
func (s placeSet) find(place string) string {
	for _, other := range s[strings.ToLower(filepath.Base(place))] {
		if fspath.SamePlace(place, other.place) {
			return other.by
		}
	}
	return ""
}
