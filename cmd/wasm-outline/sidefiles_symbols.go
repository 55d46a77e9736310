package main

// Symbol maps, which name functions by index and so go stale under --renumber.
// No module links to one, so they are found by name.

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/size"
	"wasm-outline/outline"
)

// jsonSymbolsSuffix ends the name of Unity's symbol map, an object of names by index.
const jsonSymbolsSuffix = ".symbols.json"

// A symbolFile is a symbol map that was found beside the input.
type symbolFile struct {
	sideFile
	names binary.NameMap
}

func hasSymbolsName(name string) bool {
	return strings.HasSuffix(infile.PlainName(name), symbolsSuffix) || hasJSONSymbolsName(name)
}

func hasJSONSymbolsName(name string) bool {
	return strings.HasSuffix(infile.PlainName(name), jsonSymbolsSuffix)
}

// findSymbols leaves a symbol map alone unless it would be stale or is asked for.
// The file of --symbols, if any, is in opts already.
func (s *sideFiles) findSymbols(given, to string, m *ir.Module, opts *outline.Options) error {
	switch {
	case opts.Debug.SymbolMap == nil && to != "":
		return errors.New("--output-symbols needs an Emscripten symbol map, from --symbols")
	case opts.Debug.SymbolMap != nil && (opts.Renumber || to != ""):
		s.symbols = s.place([]string{given}, to, symbolsSuffix)
	case opts.Renumber && !fspath.Same(given, s.in):
		s.twin = given
	}
	if len(s.symbols.to) == 0 {
		opts.Debug.SymbolMap = nil
	}
	if opts.Renumber && (s.inPlace() || s.mirrored) && !infile.HasTextName(s.out) {
		s.findSymbolsBeside(m)
	}
	return nil
}

// findSymbolsBeside takes the maps that are named after the input. Failing
// those, as where the module was renamed, it takes any that is named after no
// module and has a name for just the input's functions.
func (s *sideFiles) findSymbolsBeside(m *ir.Module) {
	var named, orphans []string
	for _, file := range s.symbolFilesBeside() {
		switch owner := namesake(file); {
		case owner == "":
			orphans = append(orphans, file)
		case isOrCopies(owner, s.in):
			named = append(named, file)
		}
	}
	for _, file := range named {
		if names, err := readSymbolMap(file, m); err != nil {
			s.note("%s was not rewritten: %v", file, err)
		} else {
			s.addSymbols(file, names)
		}
	}
	if len(named) > 0 {
		return
	}
	for _, file := range orphans {
		if names, err := readSymbolMap(file, m); err == nil && len(names) == len(m.Funcs) {
			s.addSymbols(file, names)
		} else if err == nil && !fspath.Same(file, s.symbols.from) {
			s.note("%s was not rewritten, since it is not named after the module; if it is the module's, it is now stale", file)
		}
	}
}

// symbolFilesBeside leaves out compressed copies, which follow their originals.
func (s *sideFiles) symbolFilesBeside() (files []string) {
	for _, home := range homes(s.in) {
		for _, file := range filesBeside(home, hasSymbolsName) {
			if !slices.ContainsFunc(files, func(other string) bool { return isOrCopies(file, other) }) {
				files = append(files, file)
			}
		}
	}
	return files
}

// addSymbols gives the new map the old one's name, by which the module's loader knows it.
func (s *sideFiles) addSymbols(file string, names binary.NameMap) {
	to := output{path: file, replaces: file, keepTarget: true}
	if !s.inPlace() {
		to = s.besideOutput(filepath.Base(file), file)
	}
	taken := func(o output) bool { return fspath.Same(o.path, to.path) }
	if !slices.ContainsFunc(s.planned(), taken) {
		s.foundSymbols = append(s.foundSymbols, symbolFile{sideFile{file, []output{to}}, names})
	}
}

// readSymbolMap returns the names as the file spells them, if they fit the module.
func readSymbolMap(file string, m *ir.Module) (binary.NameMap, error) {
	data, err := infile.Read(file)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	parse := debuginfo.ParseSymbolMap
	if hasJSONSymbolsName(file) {
		parse = parseJSONSymbols
	}
	names, err := parse(data)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, errors.New("it names no function")
	}
	return names, (&size.Symbols{Funcs: names}).Check(m)
}

func parseJSONSymbols(data []byte) (names binary.NameMap, _ error) {
	text, err := ir.Text(data)
	if err == nil {
		err = json.Unmarshal(text, &names)
	}
	return names, err
}

// renumbered returns the file for the output, or nil if the old one still holds.
func (f symbolFile) renumbered(r *outline.Result) []byte {
	names := binary.NameMap{}
	for _, index := range slices.Sorted(maps.Keys(f.names)) {
		names[r.Funcs[index]] = f.names[index]
	}
	for _, helper := range r.Helpers {
		names[helper.Index] = helper.Name
	}
	if f.to[0].inPlace() && maps.Equal(names, f.names) {
		return nil
	}
	if hasJSONSymbolsName(f.from) {
		return spellJSONSymbols(names)
	}
	return spellSymbols(names)
}

func spellJSONSymbols(names binary.NameMap) []byte {
	data, _ := json.Marshal(names) // A map of strings by number cannot fail.
	return data
}

func spellSymbols(names binary.NameMap) (data []byte) {
	for _, index := range slices.Sorted(maps.Keys(names)) {
		data = fmt.Appendf(data, "%d:%s\n", index, names[index])
	}
	return data
}
