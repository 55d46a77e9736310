package main

import (
	"context"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"wasm-outline/internal/slice"
)

// The firmware table runs the C programs of programs/ on interpreters, where
// every call costs time. Each program is built twice: as a WASI command, and
// bare, with no imports and an export that returns a hash of what it printed.

var programNames = []string{"controller", "chess", "lisp"}

var firmwareSettings = []setting{"--target embedded", "--target embedded --pack-data", "--target embedded -Oz"}

// An interpreter is a command line that runs the module named after it.
type interpreter struct {
	name    string
	command []string
	bare    bool
}

// interpreters returns wazero's and wabt's, and those of microcontrollers where
// they are on PATH.
func (b *bench) interpreters(ctx context.Context) ([]interpreter, error) {
	wazero, err := b.build(ctx, "benchmarks/interpret")
	interpreters := []interpreter{
		{"wazero", []string{wazero}, false},
		{"wasm-interp", []string{"wasm-interp", "--run-all-exports"}, true},
	}
	for _, optional := range []interpreter{
		{"wasm3", []string{"wasm3"}, false},
		{"WAMR", []string{"iwasm", "--interp", "--stack-size=1048576"}, false}, // lisp outgrows the default stack
	} {
		if _, err := exec.LookPath(optional.command[0]); err == nil {
			interpreters = append(interpreters, optional)
		}
	}
	return interpreters, err
}

func (i interpreter) run(ctx context.Context, module string) (process, error) {
	return run(ctx, i.command[0], slices.Concat(i.command[1:], []string{module})...)
}

func (b *bench) firmwareCommand(ctx context.Context) error {
	programs, err := choose(programNames, b.only, strings.Clone)
	if err != nil {
		return err
	}
	settings, err := b.prepare(ctx, firmwareSettings)
	if err != nil {
		return err
	}
	interpreters, err := b.interpreters(ctx)
	if err != nil {
		return err
	}
	if err := b.download(ctx, nil); err != nil { // for the pinned wasm-opt
		return err
	}
	t := newTable("Program", "File", "Flags", "Saving of the file", "Helpers")
	t.Left = []int{0, 2}
	for _, i := range interpreters {
		t.Rows[0] = append(t.Rows[0], i.name)
	}
	for _, name := range programs {
		rows, err := b.measureProgram(ctx, name, settings, interpreters)
		if err != nil {
			return err
		}
		t.Rows = append(t.Rows, rows...)
	}
	b.print(t)
	return nil
}

// measureProgram returns a row for each setting. Sizes are those of the WASI build.
func (b *bench) measureProgram(ctx context.Context, name string, settings []setting, interpreters []interpreter) (
	rows [][]string, err error,
) {
	modules := map[bool][]string{} // the input and then the outputs, by whether they are bare
	for _, bare := range []bool{false, true} {
		input, err := b.compile(ctx, name, bare)
		if err != nil {
			return nil, err
		}
		modules[bare] = []string{input.path}
		for _, s := range settings {
			output, err := b.outline(ctx, input, s.flags()...)
			if err != nil {
				return nil, err
			}
			modules[bare] = append(modules[bare], output.path)
			if !bare {
				saved := percent(1 - float64(output.total)/float64(input.total))
				rows = append(rows, []string{name, count(input.total), s.heading(), saved, count(output.Helpers)})
			}
		}
	}
	for _, interpreter := range interpreters {
		log.Printf("timing %s on %s", name, interpreter.name)
		results, err := b.timeInterpreted(ctx, interpreter, modules[interpreter.bare])
		if err != nil {
			return nil, fmt.Errorf("%s on %s: %w", name, interpreter.name, err)
		}
		for i := range rows {
			rows[i] = append(rows[i], change(results[i+1].over(results[0])))
		}
	}
	return rows, nil
}

// timeInterpreted races the modules, which must all print what the first does.
func (b *bench) timeInterpreted(ctx context.Context, i interpreter, modules []string) ([]best, error) {
	original, err := i.run(ctx, modules[0])
	if err != nil {
		return nil, err
	}
	return b.race(slice.Map(modules, func(module string) runner {
		return func() (process, error) {
			p, err := i.run(ctx, module)
			if err == nil && p.stdout != original.stdout {
				err = fmt.Errorf("%s prints other output than the input does", filepath.Base(module))
			}
			return p, err
		}
	})...)
}

// compile builds a program as firmware is built: clang -Oz, then wasm-opt -Oz.
func (b *bench) compile(ctx context.Context, name string, bare bool) (wasmFile, error) {
	folder := filepath.Join(b.root, "benchmarks", "programs")
	sources, err := filepath.Glob(filepath.Join(folder, name, "*.c"))
	if err != nil {
		return wasmFile{}, err
	}
	linked, optimised := b.temp("linked.wasm"), b.temp(name+".wasm")
	link := []string{"--target=wasm32-wasi", "-o", linked}
	if bare {
		sources = append(sources, filepath.Join(folder, "bare.c"))
		link = append(link, "-nostartfiles", "-Wl,--no-entry")
	}
	// Linking is a step of its own, because at -Oz clang would also run whichever
	// wasm-opt is on PATH.
	for _, source := range sources {
		object := b.temp(filepath.Base(source) + ".o")
		_, err := run(ctx, "clang", "--target=wasm32-wasi", "-Oz", "-Wall", "-Wextra", "-c", source, "-o", object)
		if err != nil {
			return wasmFile{}, err
		}
		link = append(link, object)
	}
	if _, err := run(ctx, "clang", link...); err != nil {
		return wasmFile{}, err
	}
	if err := b.wasmOpt(ctx, linked, optimised, ozFlags); err != nil {
		return wasmFile{}, err
	}
	return measureFile(optimised)
}
