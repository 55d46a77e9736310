package size

// From paths to their reports.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/parallel"
	"wasm-outline/internal/script"
	"wasm-outline/internal/slice"
	"wasm-outline/ir/binary"
)

// LoadOptions say what [Load] measures.
type LoadOptions struct {
	Options
	// SymbolsFile is the path of an unstripped twin, a symbol map or a source map.
	SymbolsFile string
	// Savings, if set, runs beside the analysis of each module. It may return the bytes
	// that outlining would take from each function, as the outliner's result has them.
	Savings func(ctx context.Context, path string, module []byte) ([]int, error)
}

func (o *LoadOptions) namesOneModule() bool { return o.SymbolsFile != "" || o.Outlined != nil }

// blamesSymbols reports whether the analysis failed because of the SymbolsFile.
func (o *LoadOptions) blamesSymbols(err error) bool {
	isBadMap := o.Symbols == nil && errors.Is(err, debuginfo.ErrSourceMap)
	return o.SymbolsFile != "" && (isBadMap || errors.Is(err, errOtherBuild))
}

// Load reports on modules, folders of them and saved reports, several at once. A file
// may be compressed or in the text format, and "-" is standard input. A module's source
// map or external DWARF is found beside it.
func Load(ctx context.Context, opts LoadOptions, paths ...string) (*Set, error) {
	found, err := infile.FindModules(paths...)
	if err != nil {
		return nil, err
	}
	if len(found) > 1 && opts.namesOneModule() {
		return nil, fmt.Errorf("symbols and function maps belong to one module, and %d were found; "+
			"name that module alone", len(found))
	}
	sets, depth := make([]*Set, len(found)), commonDepth(paths)
	loadOne := func(i int) (err error) {
		file := found[i].Path
		sets[i], err = loadFile(ctx, file, path.Join(pathParts(infile.Name(file))[depth:]...), opts)
		return err
	}
	if err := parallel.For(ctx, len(sets), func() func(int) error { return loadOne }); err != nil {
		return nil, err
	}
	all := new(Set)
	if len(paths) == 1 {
		if !fspath.IsFolder(paths[0]) {
			return sets[0], nil
		}
		all.Name = filepath.Base(filepath.Clean(fspath.Absolute(paths[0])))
	}
	for _, set := range sets {
		all.Reports = append(all.Reports, set.Reports...)
	}
	return all, nil
}

// commonDepth returns that of the deepest folder that holds all the paths. A file goes
// by its path below that folder, so that a report is the same wherever it was made.
func commonDepth(paths []string) int {
	common := pathParts(paths[0])
	for _, given := range paths {
		folder := pathParts(given)
		if !fspath.IsFolder(given) {
			slice.Pop(&folder)
		}
		for len(common) > len(folder) || !slices.Equal(common, folder[:len(common)]) {
			slice.Pop(&common)
		}
	}
	return len(common)
}

func pathParts(path string) []string {
	return strings.FieldsFunc(withSlashes(fspath.Absolute(path)), func(r rune) bool { return r == '/' })
}

func withSlashes(path string) string { return filepath.ToSlash(filepath.Clean(path)) }

func isSaved(path string, data []byte) bool {
	return !infile.IsBinary(data) && (isJSON(data) || strings.EqualFold(filepath.Ext(infile.PlainName(path)), ".json"))
}

// loadFile returns the set that a file has saved, or that of the module in it.
func loadFile(ctx context.Context, path, name string, opts LoadOptions) (*Set, error) {
	if infile.HasScriptName(path) {
		return loadScript(ctx, path, name, opts)
	}
	data, err := infile.ReadChecked(path, func(path string, head []byte) error {
		if isSaved(path, head) {
			return nil
		}
		return infile.BeginsModule(path, head)
	})
	switch {
	case err != nil:
		return nil, err
	case isSaved(path, data) && opts.namesOneModule():
		err = errors.New("a saved report has its names already; give symbols and function maps when it is saved")
		return nil, infile.Error(path, err)
	case isSaved(path, data):
		set, err := ReadSet(data)
		return set, infile.Error(path, err)
	}
	if data, err = infile.AsBinary(path, data); err != nil {
		return nil, err
	}
	if opts.Debug, err = debugFilesBeside(path, data); err != nil {
		return nil, err
	}
	if err := opts.readSymbolsFile(); err != nil {
		return nil, err
	}
	r, err := analyzeWithSavings(ctx, path, data, opts)
	if opts.blamesSymbols(err) {
		return nil, infile.Error(opts.SymbolsFile, err)
	} else if err != nil {
		return nil, infile.Error(path, err)
	}
	r.File, r.typedPath = name, withSlashes(path)
	return SetOf(r), nil
}

// loadScript returns the set of the modules inside a script. They go by app.js, app.js#2 and so on.
func loadScript(ctx context.Context, path, name string, opts LoadOptions) (*Set, error) {
	text, err := infile.Read(path)
	if err = cmp.Or(err, opts.readSymbolsFile()); err != nil {
		return nil, err
	}
	modules := script.Modules(text)
	switch {
	case len(modules) == 0:
		return nil, infile.Error(path, errors.New("it is a script, and holds no module in a string"))
	case len(modules) > 1 && opts.namesOneModule():
		err := errors.New("symbols and function maps belong to one module, and it holds several")
		return nil, infile.Error(path, err)
	}
	set := &Set{Name: name, Single: len(modules) == 1}
	for i, module := range modules {
		r, err := analyzeWithSavings(ctx, path, module, opts)
		if opts.blamesSymbols(err) {
			return nil, infile.Error(opts.SymbolsFile, err)
		} else if err != nil {
			return nil, infile.Error(path, fmt.Errorf("module %d inside it: %w", i+1, err))
		}
		number := ""
		if i > 0 {
			number = fmt.Sprint("#", i+1)
		}
		r.File, r.typedPath = name+number, withSlashes(path)+number
		set.Reports = append(set.Reports, r)
	}
	return set, nil
}

func analyzeWithSavings(ctx context.Context, path string, module []byte, opts LoadOptions) (r *Report, _ error) {
	var savings []int
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		r, err = Analyze(ctx, module, opts.Options)
		return err
	})
	group.Go(func() (err error) {
		if opts.Savings != nil {
			savings, err = opts.Savings(ctx, path, module)
		}
		return err
	})
	if err := group.Wait(); err != nil || savings == nil {
		return r, err
	}
	return r, r.SetPotential(savings)
}

func (o *LoadOptions) readSymbolsFile() error {
	if o.SymbolsFile == "" {
		return nil
	}
	data, err := infile.Binary(o.SymbolsFile)
	if err != nil {
		return err
	}
	if debuginfo.MayBeSourceMap(data) {
		o.Debug, o.StrictDebug = DebugFiles{SourceMap: data}, true
		return nil
	}
	if o.Symbols, err = ReadSymbols(data); err != nil {
		return infile.Error(o.SymbolsFile, err)
	}
	o.Symbols.Debug, err = debugFilesBeside(o.SymbolsFile, data)
	return err
}

// debugFilesBeside reads the DWARF or else the source map that a core module names. One
// that names neither may still have its map beside it, as NAME.map.
func debugFilesBeside(path string, module []byte) (files DebugFiles, err error) {
	m, _ := binary.Skim(module) // The analysis says what is wrong with it.
	if m == nil || fspath.IsStream(path) || m.Custom(".debug_info") != nil {
		return files, nil
	}
	mapLink, dwarfLink := debuginfo.Links(m)
	if file := infile.FollowLink(path, dwarfLink); file != "" {
		files.DWARF, err = infile.Read(file)
	} else if file := cmp.Or(infile.FollowLink(path, mapLink), infile.PlainName(path)+".map"); fspath.IsFile(file) {
		files.SourceMap, err = infile.Read(file)
	}
	return files, err
}
