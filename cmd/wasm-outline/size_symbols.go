package main

// The files that tell size and diff the names and the sources of a module's code.

import (
	"wasm-outline/internal/component"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/size"
)

// describe fills in what --symbols, --function-map and the files beside a module say of it.
func (s reportSource) describe(path string, module []byte, opts *size.Options) (err error) {
	if opts.Debug, err = debugFilesBeside(path, module); err != nil {
		return err
	}
	if s.functionMap != "" {
		if opts.Outlined, err = readOutlined(s.functionMap); err != nil {
			return err
		}
	}
	if s.symbols == "" {
		return nil
	}
	data, err := infile.Symbols(s.symbols)
	if err != nil {
		return err
	}
	if !infile.IsBinary(data) && size.IsSourceMap(data) {
		opts.Debug, opts.StrictDebug = size.DebugFiles{SourceMap: data}, true
		return nil
	}
	if opts.Symbols, err = size.ReadSymbols(data); err != nil {
		return infile.Error(s.symbols, err)
	}
	if infile.IsBinary(data) {
		opts.Symbols.Debug, err = debugFilesBeside(s.symbols, data)
	}
	return err
}

// debugFilesBeside reads the DWARF or else the source map that a module names. One
// that names neither may still have its map beside it, as NAME.map.
func debugFilesBeside(path string, module []byte) (files size.DebugFiles, err error) {
	if fspath.IsStream(path) || component.Is(module) {
		return files, nil
	}
	m, skimErr := binary.Skim(module)
	if skimErr != nil || m.Custom(".debug_info") != nil {
		return files, nil //nolint:nilerr // The analysis says what is wrong with the module.
	}
	mapLink, dwarfLink := debuginfo.Links(m)
	if file := infile.FollowLink(path, dwarfLink); file != "" {
		files.DWARF, err = infile.Read(file)
		return files, err
	}
	file := infile.FollowLink(path, mapLink)
	if usual := infile.PlainName(path) + ".map"; file == "" && fspath.IsFile(usual) {
		file = usual
	}
	if file != "" {
		files.SourceMap, err = infile.Read(file)
	}
	return files, err
}

func readOutlined(path string) ([]size.Outlined, error) {
	stored, err := readFunctionMap(path)
	if err != nil {
		return nil, err
	}
	outlined := make([]size.Outlined, len(stored.Modules))
	for i, m := range stored.Modules {
		outlined[i].Funcs = m.Functions
		for _, h := range m.Helpers {
			outlined[i].Helpers = append(outlined[i].Helpers, h.Index)
		}
	}
	return outlined, nil
}
