package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A setting is one way to run the tool, and one column of a table.
type setting struct {
	name  string
	flags []string

	// For settings whose flags depend on the workload:
	profile profileKind
	fit     int // --fit to this percentage of what -Oz saves, unless 0
}

var (
	defaultLevel    = setting{name: "default"}
	smallest        = setting{name: "Oz", flags: []string{"-Oz"}}
	gzipObjective   = setting{name: "gzip", flags: []string{"--objective", "gzip"}}
	brotliObjective = setting{name: "brotli", flags: []string{"--objective", "brotli"}}

	levels = []setting{defaultLevel, smallest}
)

func settingName(s setting) string { return s.name }

// prepare builds the tool unless one was given, and returns those of a
// command's settings that the flags choose.
func (b *bench) prepare(ctx context.Context, settings []setting) ([]setting, error) {
	settings, err := choose(settings, b.settings, settingName)
	if err == nil && b.tool == "" {
		b.tool, err = b.build(ctx, "cmd/wasm-outline")
	}
	return settings, err
}

// build compiles one of the checkout's commands.
func (b *bench) build(ctx context.Context, pkg string) (string, error) {
	program := b.temp(filepath.Base(pkg) + ".exe") // Windows needs the suffix, and the rest ignore it
	// The tags keep the C library out, as it is of a release.
	_, err := run(ctx, "go", "build", "-C", b.root, "-tags", "netgo,osusergo", "-o", program, "./"+pkg)
	return program, err
}

// legend spells out the settings under a caption.
func (b *bench) legend(settings []setting) string {
	var legend strings.Builder
	for _, s := range settings {
		flags := slices.Concat(s.flags, s.describeTraining(), b.toolFlags)
		if len(flags) > 0 {
			fmt.Fprintf(&legend, "\n- %s: `%s`", s.name, strings.Join(flags, " "))
		}
	}
	return legend.String()
}

func (b *bench) toolArgs(input, output string, flags []string) []string {
	return slices.Concat([]string{input, "-o", output}, flags, b.toolFlags)
}

// An outlined module is what one run of the tool wrote.
type outlined struct {
	wasmFile
	saving  float64
	Helpers int `json:"helpers"`
	Sites   int `json:"sites"`
}

// outline runs the tool's main job, and has V8 and wabt validate the output.
func (b *bench) outline(ctx context.Context, input wasmFile, flags ...string) (outlined, error) {
	log.Print("wasm-outline ", filepath.Base(input.path), " ", strings.Join(flags, " "))
	var result outlined
	output, summary := b.temp("out.wasm"), b.temp("summary.json")
	if _, err := run(ctx, b.tool, append(b.toolArgs(input.path, output, flags), "--json", summary)...); err != nil {
		return result, err
	}
	text, err := os.ReadFile(summary)
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(text, &result); err != nil {
		return result, fmt.Errorf("the summary that --json wrote: %w", err)
	}
	if result.wasmFile, err = measureFile(output); err != nil {
		return result, err
	}
	result.saving = saving(input, result.wasmFile)
	return result, b.validate(ctx, output)
}

func (b *bench) validate(ctx context.Context, path string) error {
	if err := b.validateInV8(ctx, path); err != nil {
		return err
	}
	_, err := run(ctx, "wasm-validate", "--enable-threads", "--enable-exceptions", "--enable-tail-call", path)
	return err
}

func (b *bench) validateInV8(ctx context.Context, path string) error {
	_, err := run(ctx, "node", b.script("validate.js"), path)
	return err
}
