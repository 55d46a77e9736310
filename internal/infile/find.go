package infile

// Finding the files under the paths that a user gave.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"wasm-outline/internal/fspath"
	"wasm-outline/internal/script"
	"wasm-outline/internal/slice"
)

// ErrNoModules says that a search found nothing.
var ErrNoModules = errors.New("no .wasm file was found, plain or compressed")

// DWARFSuffix is what Emscripten adds to a module's name for its external DWARF.
const DWARFSuffix = ".debug.wasm"

// An Entry is a file that a search found. Its contents have not been read.
type Entry struct {
	Path string // to read it by, and for messages
	Root string // the folder that was searched, or "" if the file itself was given
	Name string // the path below Root, with slashes, or the last part of a file that was given
	// Place is where it lies, and Real where it leads, as [fspath.RealPlace] and [fspath.Real] spell them.
	Place, Real string
	Info        fs.FileInfo // nil for standard input
	Linked      bool        // the search came to it by a link
}

// Walk returns the files under paths: in the order of the paths, and by name
// within a folder. A path that is no folder is returned as it is. A folder is
// searched to any depth, but for .git. Links are followed, so several entries
// may lead to one file. The error wraps fs.ErrNotExist if a path does not exist.
func Walk(paths ...string) ([]Entry, error) {
	w := walker{earlier: map[string]bool{}, followed: map[string]bool{}}
	for _, given := range paths {
		top, start := Entry{Path: given, Name: filepath.Base(given)}, len(w.found)
		if fspath.IsFolder(given) {
			top = Entry{Path: given, Root: given}
		} else if _, err := os.Stat(given); err != nil && given != fspath.Stdio {
			return nil, Error(given, err)
		}
		top.Place = fspath.RealPlace(given)
		if err := w.visit(top); err != nil {
			return nil, err
		}
		for _, e := range w.found[start:] {
			w.earlier[e.Place] = true
		}
	}
	return w.found, nil
}

type walker struct {
	found    []Entry
	earlier  map[string]bool // the places that the earlier paths led to
	followed map[string]bool // links to folders: following each once bounds the search
}

func (w *walker) visit(e Entry) error {
	isLink := e.Name != "" && fspath.IsLink(e.Path)
	e.Real, e.Linked = e.Place, e.Linked || isLink
	if isLink || e.Name == "" {
		e.Real = fspath.Real(e.Path)
	}
	info, err := os.Stat(e.Path)
	e.Info = info
	switch {
	case w.earlier[e.Place]:
	case e.Root == "":
		w.found = append(w.found, e)
	case err != nil && HasModuleName(e.Name):
		// Not wrapped, or it would pass for a folder that is not there yet.
		return fmt.Errorf("%s: the link is broken: %s", e.Path, Cause(err).Error())
	case err != nil:
	case info.Mode().IsRegular():
		w.found = append(w.found, e)
	case !info.IsDir(), path.Base(e.Name) == ".git":
	case !isLink:
		return w.search(e)
	case !w.followed[e.Place] && !fspath.IsWithin(filepath.Dir(e.Place), e.Real):
		w.followed[e.Place] = true
		return w.search(e)
	}
	return nil
}

func (w *walker) search(folder Entry) error {
	entries, err := os.ReadDir(folder.Path)
	if err != nil {
		return Error(folder.Path, err)
	}
	for _, entry := range entries {
		e, name := folder, entry.Name()
		e.Path, e.Name, e.Place = fspath.In(e.Path, name), path.Join(e.Name, name), filepath.Join(e.Real, name)
		if err := w.visit(e); err != nil {
			return err
		}
	}
	return nil
}

// FindModules returns the [Modules] under paths, with the scripts that hold any.
// Where there is none, the error wraps [ErrNoModules].
func FindModules(paths ...string) ([]Entry, error) {
	entries, err := Walk(paths...)
	modules := Modules(entries, true)
	if err == nil && len(modules) == 0 {
		err = Error(strings.Join(paths, ", "), ErrNoModules)
	}
	return modules, err
}

// Modules picks the modules among some entries: the files that were given, those
// named .wasm, the side modules named .so and, if asked, the scripts that hold one.
// It lists each file once, by its own name rather than a link's. It leaves out those
// that are named as another's compressed copy or external DWARF.
func Modules(entries []Entry, scripts bool) []Entry {
	modules := slice.Filter(entries, func(e Entry) bool {
		isSideModule := path.Ext(PlainName(e.Name)) == ".so" && HoldsModule(e.Path)
		return e.Root == "" || HasModuleName(e.Name) || isSideModule || scripts && embedsModule(e.Path)
	})
	companions, best := map[string]bool{}, map[string]Entry{}
	for _, e := range modules {
		forms := Forms(e.Place)
		for _, later := range append(forms[slices.Index(forms, e.Place)+1:], Forms(forms[0]+DWARFSuffix)...) {
			companions[later] = true
		}
		if other, ok := best[e.Real]; !ok || other.Linked && !e.Linked {
			best[e.Real] = e
		}
	}
	return slices.DeleteFunc(modules, func(e Entry) bool { return best[e.Real] != e || companions[e.Place] })
}

// HasModuleName reports whether a path ends in .wasm, compressed or not.
// It leaves out "._app.wasm", in which macOS keeps the attributes of
// app.wasm on a foreign volume or in an archive.
func HasModuleName(name string) bool {
	return strings.EqualFold(path.Ext(PlainName(name)), ".wasm") && !strings.HasPrefix(path.Base(name), "._")
}

// HasScriptName reports whether a path is that of a script or a page, compressed or not.
func HasScriptName(path string) bool { return script.HasName(PlainName(path)) }

func embedsModule(path string) bool {
	if !HasScriptName(path) {
		return false
	}
	text, _ := Read(path) // One that cannot be read is no more a module than any other such file.
	return script.Modules(text) != nil
}

// HoldsModule reports whether a plain file begins as a binary module does, once decompressed.
func HoldsModule(path string) bool {
	f, err := Open(path)
	f.Close()
	return err == nil && IsBinary(f.Head)
}
