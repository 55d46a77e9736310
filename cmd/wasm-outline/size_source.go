package main

// From the paths that size and diff are given to their reports.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"wasm-outline/internal/display"
	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
	"wasm-outline/ir/size"
	"wasm-outline/outline"
)

// slowBrotliBytes is the size from which brotli, at about two seconds a
// megabyte, is too slow to measure in silence.
const slowBrotliBytes = 4 << 20

// A reportSource is modules, folders of them or saved reports, and the files
// that name the functions of one module.
type reportSource struct {
	paths                []string
	symbols, functionMap string

	found []infile.Entry // by find
}

// measureOptions say what to measure beyond the usual.
type measureOptions struct {
	size.Options
	// potential, if set, is how to outline each module to find its savings.
	potential *outline.Options
}

// find searches the folders among the paths.
func (s *reportSource) find() (err error) {
	if s.found, err = infile.FindModules(s.paths...); err != nil {
		return err
	}
	if len(s.found) > 1 && (s.symbols != "" || s.functionMap != "") {
		return fmt.Errorf("symbols and function maps belong to one module, and %d were found; name that module alone", len(s.found))
	}
	return nil
}

// files lists all that is read, so that no output overwrites it.
func (s reportSource) files() []string {
	files := []string{s.symbols, s.functionMap}
	for _, f := range s.found {
		files = append(files, f.Path)
	}
	return files
}

// errorIn puts the source's name before err, if it has one name.
func (s reportSource) errorIn(err error) error {
	if len(s.paths) > 1 {
		return err
	}
	return infile.Error(s.paths[0], err)
}

// isSingle reports whether the source is one file that was named by itself.
func (s reportSource) isSingle() bool { return len(s.paths) == 1 && !fspath.IsFolder(s.paths[0]) }

// load reports on the files that find found, several at once.
func (s reportSource) load(ctx context.Context, opts measureOptions) (*size.Set, error) {
	sets := make([]*size.Set, len(s.found))
	names := s.names()
	loadOne := func(i int) (err error) {
		sets[i], err = s.loadFile(ctx, s.found[i].Path, names[i], opts)
		return err
	}
	if err := parallel.For(ctx, len(sets), func() func(int) error { return loadOne }); err != nil {
		return nil, err
	}
	if s.isSingle() {
		return sets[0], nil
	}
	all := &size.Set{}
	if len(s.paths) == 1 {
		all.Name = filepath.Base(filepath.Clean(fspath.Absolute(s.paths[0])))
	}
	for _, set := range sets {
		all.Reports = append(all.Reports, set.Reports...)
	}
	return all, nil
}

// names gives each file its path below the deepest folder that holds all the
// paths, so that a report is the same wherever it was made.
func (s reportSource) names() []string {
	var common []string
	for i, given := range s.paths {
		folder := fspath.Absolute(given)
		if !fspath.IsFolder(given) {
			folder = filepath.Dir(folder)
		}
		parts := pathParts(folder)
		if i == 0 {
			common = parts
		}
		for len(common) > len(parts) || !slices.Equal(common, parts[:len(common)]) {
			common = common[:len(common)-1]
		}
	}
	names := make([]string, len(s.found))
	for i, f := range s.found {
		names[i] = path.Join(pathParts(fspath.Absolute(infile.Name(f.Path)))[len(common):]...)
	}
	return names
}

func pathParts(path string) []string {
	return strings.FieldsFunc(filepath.ToSlash(filepath.Clean(path)), func(r rune) bool { return r == '/' })
}

// loadFile returns the set that a file has saved, or that of the module in it.
func (s reportSource) loadFile(ctx context.Context, path, name string, opts measureOptions) (*size.Set, error) {
	data, err := infile.ReadChecked(path, func(path string, head []byte) error {
		if isSavedReport(path, head) {
			return nil
		}
		return infile.BeginsModule(path, head)
	})
	if err != nil {
		return nil, err
	}
	if isSavedReport(path, data) {
		set, err := s.readSaved(data, opts)
		return set, infile.Error(path, err)
	}
	module, err := infile.AsBinary(path, data)
	if err != nil {
		return nil, err
	}
	r, err := s.measure(ctx, path, module, opts)
	if err != nil {
		return nil, err
	}
	r.File = name
	return size.SetOf(r), nil
}

func (s reportSource) readSaved(data []byte, opts measureOptions) (*size.Set, error) {
	if s.symbols != "" || s.functionMap != "" {
		return nil, errors.New("a saved report has its names already; give symbols and function maps when it is saved")
	}
	set, err := size.ReadSet(data)
	if err != nil {
		return nil, err
	}
	if opts.potential != nil && slices.ContainsFunc(set.Reports, func(r *size.Report) bool { return !r.HasPotential }) {
		return nil, errors.New("--potential needs the module, and this is a saved report")
	}
	return set, nil
}

// measure analyzes a module, and meanwhile outlines it if its savings are wanted.
func (s reportSource) measure(ctx context.Context, path string, module []byte, opts measureOptions) (*size.Report, error) {
	if opts.potential == nil {
		return s.analyze(ctx, path, module, opts.Options)
	}
	var r *size.Report
	var result *outline.Result
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		r, err = s.analyze(ctx, path, module, opts.Options)
		return err
	})
	group.Go(func() (err error) {
		result, err = outline.Run(ctx, module, *opts.potential)
		return infile.Error(path, err)
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	notePotential(path, result)
	return r, r.SetPotential(result.Savings)
}

// notePotential says what else than helpers decided the savings.
func notePotential(path string, result *outline.Result) {
	notes := result.Notes
	if result.ConstantsSaved > 0 {
		notes = append(slices.Clip(notes), "sharing constants through globals, which takes no helper, saves "+display.Plural(result.ConstantsSaved, "byte"))
	}
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, ir.Printable(fmt.Sprintf("note: %s: %s", infile.Name(path), note)))
	}
}

func isSavedReport(path string, data []byte) bool {
	return !infile.IsBinary(data) && (size.IsSaved(data) || strings.EqualFold(filepath.Ext(infile.PlainName(path)), ".json"))
}

func (s reportSource) analyze(ctx context.Context, path string, module []byte, opts size.Options) (*size.Report, error) {
	if err := s.describe(path, module, &opts); err != nil {
		return nil, err
	}
	if opts.Brotli && len(module) > slowBrotliBytes && isTerminal(os.Stderr) {
		fmt.Fprintf(os.Stderr, "measuring the brotli size of %s, which is slow; --no-brotli leaves it out\n", ir.Printable(infile.Name(path)))
	}
	r, err := size.Analyze(ctx, module, opts)
	return r, infile.Error(path, err)
}
