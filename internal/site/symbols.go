package site

// Symbol maps, which name functions by index and so go stale when those are
// renumbered. No module links to one, so they are found by name.

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"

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

// planSymbols leaves a symbol map alone unless it would be stale or is asked for.
func (p *Plan) planSymbols(m *Module) error {
	given := file{from: p.job.Side.Symbols, to: p.job.Side.OutSymbols, old: m.Options.Debug.SymbolMap}
	if given.old != nil && (m.Options.Renumber || given.to != "") {
		given.result = func() []byte { return m.Result.SymbolMap }
		p.place(m, given, symbolsSuffix)
	}
	if m.Options.Renumber && p.succeeds(m) && !infile.HasTextName(m.Out) {
		for _, path := range fspath.Siblings(m.from) {
			if err := p.planSymbolsBeside(m, path); err != nil {
				return err
			}
		}
	}
	return nil
}

// planSymbolsBeside rewrites a file if it is a symbol map that is named after the
// module. It keeps its name, by which the module's loader knows it.
func (p *Plan) planSymbolsBeside(m *Module, path string) (err error) {
	name := infile.PlainName(path)
	isJSON := strings.HasSuffix(name, jsonSymbolsSuffix)
	if !isJSON && !strings.HasSuffix(name, symbolsSuffix) || fspath.Same(name, infile.PlainName(p.job.Side.Symbols)) {
		return nil
	}
	f := file{module: m, from: path, to: fspath.Sibling(m.to, filepath.Base(path))}
	if f.old, err = infile.Read(path); err != nil {
		return err
	}
	names, err := parseSymbols(f.old, isJSON)
	if err == nil {
		err = (&size.Symbols{Funcs: names}).Check(m.skimmed)
	}
	switch isStray := p.users(path) == nil; {
	case isStray && err == nil && p.job.Side.Symbols == "":
		return infile.Error(path, ErrWhoseSymbols)
	case isStray || p.isShared(path, m):
	case err != nil:
		m.note("%s was not rewritten: %v", path, err)
	default:
		f.result = func() []byte { return renumbered(f.old, names, m.Result, isJSON) }
		p.add(f)
	}
	return nil
}

// parseSymbols returns the names as the file spells them.
func parseSymbols(data []byte, isJSON bool) (names binary.NameMap, err error) {
	if !isJSON {
		return debuginfo.ParseSymbolMap(data)
	}
	err = json.Unmarshal(ir.Text(data), &names)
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
