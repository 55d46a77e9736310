package main

// The inputs of size, and of one side of diff.

import (
	"context"
	"fmt"
	"os"
	"slices"

	"wasm-outline/internal/display"
	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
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
}

// files lists all that is read, so that no output overwrites it.
func (s reportSource) files() (files []string, _ error) {
	found, err := infile.FindModules(s.paths...)
	for _, f := range found {
		files = append(files, f.Path)
	}
	return append(files, s.symbols, s.functionMap), err
}

// errorIn puts the source's name before err, if it has one name.
func (s reportSource) errorIn(err error) error {
	if len(s.paths) > 1 {
		return err
	}
	return infile.Error(s.paths[0], err)
}

func (s reportSource) isOneFile() bool { return len(s.paths) == 1 && !fspath.IsFolder(s.paths[0]) }

// load reports on the source. If potential is not nil, it says how to outline each module.
func (s reportSource) load(ctx context.Context, opts size.Options, potential *outline.Options) (*size.Set, error) {
	if s.functionMap != "" {
		stored, err := readFunctionMap(s.functionMap)
		if err != nil {
			return nil, err
		}
		opts.Outlined = make([]size.Outlined, len(stored.Modules))
		for i, m := range stored.Modules {
			opts.Outlined[i].Funcs = m.Functions
			for _, h := range m.Helpers {
				opts.Outlined[i].Helpers = append(opts.Outlined[i].Helpers, h.Index)
			}
		}
	}
	savings := func(ctx context.Context, path string, module []byte) ([]int, error) {
		name := ir.Printable(infile.Name(path))
		if opts.Brotli && len(module) > slowBrotliBytes && isTerminal(os.Stderr) {
			fmt.Fprintf(os.Stderr, "measuring the brotli size of %s, which is slow; --no-brotli leaves it out\n", name)
		}
		if potential == nil {
			return nil, nil
		}
		result, err := outline.Run(ctx, module, *potential)
		if err != nil {
			return nil, err
		}
		notePotential(name, result)
		return append([]int{}, result.Savings...), nil
	}
	return size.Load(ctx, size.LoadOptions{Options: opts, SymbolsFile: s.symbols, Savings: savings}, s.paths...)
}

// notePotential says what else than helpers decided the savings.
func notePotential(name string, result *outline.Result) {
	notes := slices.Clip(result.Notes)
	if result.ConstantsSaved > 0 {
		saved := display.Plural(result.ConstantsSaved, "byte")
		notes = append(notes, "sharing constants through globals, which takes no helper, saves "+saved)
	}
	for _, note := range notes {
		fmt.Fprintf(os.Stderr, "note: %s: %s\n", name, ir.Printable(note))
	}
}
