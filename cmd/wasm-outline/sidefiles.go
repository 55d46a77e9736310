package main

// The files that describe a module from outside: its source map, its external
// DWARF and its symbol maps. Each is rewritten with the module. This file finds
// and reads them, and sidefiles_place.go decides where the new ones go.
//
// A module names the first two by URL. That is text from an untrusted file, so
// it is never fetched, and leads only to plain files in the input's folder or
// below.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wasm-outline/internal/component"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
)

// What Emscripten adds to a module's name for each of its side files.
const (
	mapSuffix     = ".map"
	dwarfSuffix   = ".debug.wasm"
	symbolsSuffix = ".symbols"
)

// sideFlags override where side files are found and written.
type sideFlags struct {
	inputMap, outputMap, mapURL string
	outputSymbols               string
}

func (f *sideFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.inputMap, "input-source-map", "", "read the source map from `FILE` (default: the one beside IN that it names)")
	flags.StringVar(&f.outputMap, "output-source-map", "", "write the source map to `FILE` (default OUT.map)")
	flags.StringVar(&f.mapURL, "output-source-map-url", "", "the `URL` by which OUT names its source map")
	flags.StringVar(&f.outputSymbols, "output-symbols", "", "write the symbol map of --symbols to `FILE` (default with --renumber: OUT.symbols)")
}

func (f sideFlags) askForMap() bool { return f.inputMap != "" || f.outputMap != "" || f.mapURL != "" }

// A sideFile is read from one path and written to others: to two where the
// module is a link, and has neighbours in two folders.
type sideFile struct {
	from string
	to   []output // without their data
}

// sideFiles are those of one module.
type sideFiles struct {
	in, out  string
	mirrored bool // out stands for in, under --out-dir
	near     neighbours

	mapLink, dwarfLink        string // the input's
	sourceMap, dwarf, symbols sideFile
	foundSymbols              []symbolFile
	twin                      string // an unstripped one whose indices will not hold
	notes                     []string
}

func (s *sideFiles) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (s *sideFiles) inPlace() bool { return fspath.Same(s.in, s.out) }

// find reads a module's side files into opts, and decides where their successors go.
func (s *sideFiles) find(flags sideFlags, symbols string, module []byte, opts *outline.Options) error {
	if component.Is(module) {
		if flags.askForMap() || flags.outputSymbols != "" {
			return infile.Error(s.in, errors.New("a source map or symbol map describes one module, and this is a component"))
		}
		return nil
	}
	m, err := binary.Skim(module)
	if err != nil {
		return infile.Error(s.in, err)
	}
	s.mapLink, s.dwarfLink = debuginfo.Links(m)
	if err := s.findSourceMap(flags, &opts.Debug); err != nil {
		return err
	}
	s.findUnlinkedMap(module, m, &opts.Debug)
	if err := s.findDWARF(&opts.Debug); err != nil {
		return err
	}
	return s.findSymbols(symbols, flags.outputSymbols, m, opts)
}

func (s *sideFiles) findSourceMap(flags sideFlags, debug *outline.DebugOptions) (err error) {
	asked := flags.askForMap()
	if debug.StripDebug {
		if asked {
			return errors.New("--strip-debug drops the source map; leave out either it or the source map flags")
		}
		return nil
	}
	found := s.linked(s.mapLink)
	if flags.inputMap != "" {
		found = []string{flags.inputMap}
	}
	switch {
	case len(found) == 0 && asked:
		return infile.Error(s.in, errors.New("no source map was found beside it; name one with --input-source-map"))
	case len(found) == 0:
		return nil
	case asked && flags.outputMap == "" && fspath.IsStream(s.out):
		return fmt.Errorf("the source map cannot go beside %s; name a file with --output-source-map", outputName(s.out))
	}
	s.sourceMap = s.place(found, flags.outputMap, mapSuffix)
	if len(s.sourceMap.to) == 0 {
		return nil
	}
	debug.SourceMapURL = flags.mapURL
	if flags.mapURL == "" {
		if fspath.IsStream(flags.outputMap) {
			return fmt.Errorf("%s has no URL; give one with --output-source-map-url", outputName(flags.outputMap))
		}
		debug.SourceMapURL = s.link(s.mapLink, s.sourceMap)
	}
	debug.SourceMap, err = infile.Read(s.sourceMap.from)
	return err
}

// findUnlinkedMap looks for IN.map, which a run in place would leave stale. A
// build keeps a map from its users by leaving out the link.
func (s *sideFiles) findUnlinkedMap(module []byte, m *ir.Module, debug *outline.DebugOptions) {
	file := infile.PlainName(s.in) + mapSuffix
	hasMap := s.sourceMap.from != "" || strings.HasPrefix(s.mapLink, "data:")
	if hasMap || debug.StripDebug || !s.inPlace() || infile.HasTextName(s.out) || !fspath.IsFile(file) || !s.owns(file) {
		return
	}
	data, err := infile.Read(file)
	if err == nil {
		_, err = debuginfo.Open(module, m, debuginfo.Options{SourceMap: data})
	}
	// A linker's map file has this name too.
	if err == nil {
		s.sourceMap = s.place([]string{file}, "", mapSuffix)
		debug.SourceMap = data
	}
}

func (s *sideFiles) findDWARF(debug *outline.DebugOptions) (err error) {
	found := s.linked(s.dwarfLink)
	if len(found) == 0 || debug.StripDebug || debug.StripDWARF {
		return nil
	}
	s.dwarf = s.place(found, "", dwarfSuffix)
	if len(s.dwarf.to) == 0 {
		return nil
	}
	debug.ExternalDWARFURL = s.link(s.dwarfLink, s.dwarf)
	debug.ExternalDWARF, err = infile.Read(s.dwarf.from)
	return err
}

// linked returns the files that one of the input's links leads to.
func (s *sideFiles) linked(link string) (files []string) {
	if fspath.IsStream(s.in) {
		return nil
	}
	for _, home := range homes(s.in) {
		file := infile.FollowLink(home, link)
		if file != "" && !containsFile(files, file) {
			files = append(files, file)
		}
	}
	return files
}

func (s *sideFiles) inputs() []string {
	inputs := []string{s.sourceMap.from, s.dwarf.from, s.symbols.from}
	for _, f := range s.foundSymbols {
		inputs = append(inputs, f.from)
	}
	return inputs
}

// planned returns the outputs without their data, for checkOutputs.
func (s *sideFiles) planned() []output {
	planned := slices.Concat(s.sourceMap.to, s.dwarf.to, s.symbols.to)
	for _, f := range s.foundSymbols {
		planned = append(planned, f.to...)
	}
	return planned
}

// outputs returns the side files that a run has made.
func (s *sideFiles) outputs(r *outline.Result) (outputs []output) {
	add := func(f sideFile, data []byte) {
		for _, o := range f.to {
			if data != nil {
				o.data = data
				outputs = append(outputs, o)
			}
		}
	}
	add(s.sourceMap, r.SourceMap)
	add(s.dwarf, r.ExternalDWARF)
	add(s.symbols, r.SymbolMap)
	for _, f := range s.foundSymbols {
		add(f.sideFile, f.renumbered(r))
	}
	return outputs
}

// noteLeftBehind names the side files of a module that changed in place which
// were not rewritten, as after --strip-debug, and the links that became files.
func (s *sideFiles) noteLeftBehind(r *outline.Result) {
	if !s.inPlace() {
		return
	}
	var done []string
	for _, o := range s.outputs(r) {
		done = append(done, o.path, o.replaces)
		if o.keepTarget && fspath.IsLink(o.path) {
			s.note("%s was a link and is now a file, since other modules may need %s", o.path, fspath.Resolve(o.path))
		}
	}
	for _, file := range slices.Concat(s.linked(s.mapLink), s.linked(s.dwarfLink), []string{infile.PlainName(s.in) + dwarfSuffix, s.twin}) {
		if fspath.IsFile(file) && !containsFile(done, file) && (file == s.twin || s.owns(file)) {
			done = append(done, file)
			s.note("%s was not rewritten, and describes the module as it was", file)
		}
	}
}
