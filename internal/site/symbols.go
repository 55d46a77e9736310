package site

// Symbol maps, which name functions by index and so go stale when those are
// renumbered. No module links to one, so they are found by name.

import (
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"strings"

	"wasm-outline/internal/component"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/size"
	"wasm-outline/outline"
)

// These end the names of Emscripten's symbol map, and of Unity's, which is an object of names by index.
const symbolsSuffix, jsonSymbolsSuffix = ".symbols", ".symbols.json"

var errComponent = errors.New("a source map or a list of symbols describes one module, and this is a component")

// ReadSymbols gives opts the names of a module's functions, from the unstripped twin
// or the symbol map at a path. The module was read from the file in.
func ReadSymbols(path, in string, module []byte, opts *outline.Options) error {
	if path == "" {
		return nil
	}
	m, err := binary.Skim(module)
	if component.Is(module) {
		err = errComponent
	}
	if err != nil {
		return infile.Error(in, err)
	}
	data, err := infile.Symbols(path)
	if err != nil {
		return err
	}
	symbols, err := size.ReadSymbols(data)
	if err != nil {
		return infile.Error(path, err)
	}
	opts.Symbols = symbols.Funcs
	if !infile.IsBinary(data) {
		opts.Debug.SymbolMap = data
	}
	return infile.Error(path, symbols.Check(m))
}

// planSymbols leaves a symbol map alone unless it would be stale or is asked for.
func (p *Plan) planSymbols(m *Module) error {
	side := p.job.Side
	p.job.Inputs = append(p.job.Inputs, side.Symbols)
	if err := ReadSymbols(side.Symbols, m.In, m.Input, &m.opts); err != nil {
		return err
	}
	given := file{from: side.Symbols, to: side.OutSymbols, old: m.opts.Debug.SymbolMap}
	given.pick = func(r *outline.Result) []byte { return r.SymbolMap }
	switch {
	case given.old == nil && given.to != "":
		return ErrNoSymbolMap
	case given.old != nil && (m.opts.Renumber || given.to != ""):
		p.place(m, given, symbolsSuffix)
	}
	if !m.opts.Renumber || !p.succeeds(m) || infile.HasTextName(m.Out) {
		return nil
	}
	m.described = append(m.described, side.Symbols)
	for _, home := range m.homes() {
		for _, path := range fspath.Siblings(home) {
			if err := p.planSymbolsBeside(m, home, path); err != nil {
				return err
			}
		}
	}
	return nil
}

// planSymbolsBeside rewrites a file if it is a symbol map that is named after the
// module. It keeps its name, by which the module's loader knows it.
func (p *Plan) planSymbolsBeside(m *Module, home, path string) (err error) {
	name := infile.PlainName(path)
	isJSON := strings.HasSuffix(name, jsonSymbolsSuffix)
	if !isJSON && !strings.HasSuffix(name, symbolsSuffix) || fspath.Same(name, infile.PlainName(p.job.Side.Symbols)) {
		return nil
	}
	f := file{module: m, from: path, to: fspath.Sibling(m.successor(home), filepath.Base(path))}
	if f.old, err = infile.Read(path); err != nil {
		return err
	}
	names, err := parseSymbols(f.old, isJSON)
	if err == nil {
		err = (&size.Symbols{Funcs: names}).Check(m.skimmed)
	}
	switch owner := namesake(path); {
	case owner == "" && err == nil && p.job.Side.Symbols == "":
		return infile.Error(path, ErrWhoseSymbols)
	case owner == "" || !m.is(owner):
	case err != nil:
		m.note("%s was not rewritten: %v", path, err)
	default:
		f.pick = func(r *outline.Result) []byte { return renumbered(f.old, names, r, isJSON) }
		p.add(f)
	}
	return nil
}

// parseSymbols returns the names as the file spells them.
func parseSymbols(data []byte, isJSON bool) (names binary.NameMap, err error) {
	if !isJSON {
		return debuginfo.ParseSymbolMap(data)
	}
	if data, err = ir.Text(data); err == nil {
		err = json.Unmarshal(data, &names)
	}
	return names, err
}

// renumbered returns the symbol map for a result. That is the old one, if it still holds.
func renumbered(old []byte, oldNames binary.NameMap, r *outline.Result, isJSON bool) []byte {
	names := binary.NameMap{}
	for index, name := range oldNames {
		names[r.Funcs[index]] = name
	}
	for _, helper := range r.Helpers {
		names[helper.Index] = helper.Name
	}
	switch {
	case maps.Equal(names, oldNames):
		return old
	case isJSON:
		data, _ := json.Marshal(names) // A map of strings by number cannot fail.
		return data
	}
	return debuginfo.EncodeSymbolMap(names)
}
