package main

import (
	"cmp"
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// prepare builds the tool unless one was given. It returns the settings of -flags, or else the usual ones.
func (b *bench) prepare(ctx context.Context, usual []setting) (settings []setting, err error) {
	if b.tool == "" {
		b.tool, err = b.build(ctx, "cmd/wasm-outline")
	} else {
		b.tool, err = exec.LookPath(b.tool)
	}
	if err != nil {
		return nil, err
	}
	b.toolHash, err = hashFiles(b.tool)
	if len(b.settings) > 0 {
		return b.settings, err
	}
	return usual, err
}

// build compiles one of the checkout's commands.
func (b *bench) build(ctx context.Context, pkg string) (string, error) {
	program := b.temp(filepath.Base(pkg) + ".exe") // Windows needs the suffix, and the rest ignore it
	// The tags keep the C library out, as it is of a release. Without a stamp of
	// the commit, a change to other files leaves the cached results of use.
	_, err := run(ctx, "go", "build", "-C", filepath.Join(b.root, pkg), "-buildvcs=false", "-tags=netgo,osusergo",
		"-o", program)
	return program, err
}

// An outlined module is what one run of the tool wrote.
type outlined struct {
	wasmFile
	Helpers int `json:"helpers"`
	RAM     int `json:"ram"`
}

// outline runs the tool's main job, and has V8 and wabt validate the output.
func (b *bench) outline(ctx context.Context, input wasmFile, flags ...string) (result outlined, err error) {
	const output, summary = "out.wasm", "summary.json"
	key := []string{"outline", b.toolHash, input.hash}
	for _, flag := range flags {
		key = append(key, flag, hashIfFile(flag))
	}
	folder, err := b.memo(key, func(folder string) error {
		log.Print("wasm-outline ", filepath.Base(input.path), " ", strings.Join(flags, " "))
		path := filepath.Join(folder, output)
		args := append([]string{input.path, "-o", path, "--json", filepath.Join(folder, summary)}, flags...)
		if _, err := run(ctx, b.tool, args...); err != nil {
			return err
		}
		return b.validate(ctx, input.path, path)
	})
	if err != nil {
		return result, err
	}
	if err := readJSON(filepath.Join(folder, summary), &result); err != nil {
		return result, err
	}
	result.wasmFile, err = measureFile(filepath.Join(folder, output))
	return result, err
}

// hashIfFile returns a hash of the file that an argument names, if it names one.
func hashIfFile(argument string) string {
	_, value, _ := strings.Cut(argument, "=")
	data, _ := os.ReadFile(cmp.Or(value, argument))
	return hashOf(data)
}

// validate has V8 validate an output, and wabt too if it can read the input:
// it lacks WasmGC.
func (b *bench) validate(ctx context.Context, input, output string) error {
	if err := b.validateInV8(ctx, output); err != nil {
		return err
	}
	err := validateInWabt(ctx, output)
	var refusal *exec.ExitError
	if err != nil && errors.As(validateInWabt(ctx, input), &refusal) {
		return nil
	}
	return err
}

func validateInWabt(ctx context.Context, path string) error {
	_, err := run(ctx, "wasm-validate", "--enable-threads", "--enable-exceptions", "--enable-tail-call", path)
	return err
}

func (b *bench) validateInV8(ctx context.Context, path string) error {
	_, err := run(ctx, "node", b.script("validate.js"), path)
	return err
}
