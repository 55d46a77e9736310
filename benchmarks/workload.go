package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strings"

	"wasm-outline/internal/slice"
)

// A workload drives one module: through its package's own JavaScript with the module swapped (js/harness.js),
// or as a WASI command. Each has two different inputs: profiles are taken on one, and times on the other.

const (
	trainInput = "train"
	timeInput  = "time"
)

func (b *bench) hasWorkload(m module) bool {
	return findCommand(m.Name) != nil || exists(b.script("workloads/"+m.Name+".js"))
}

// workloads fetches or builds the chosen modules that have a workload. A large one is
// taken as published, unless -large is set.
func (b *bench) workloads(ctx context.Context) ([]subject, error) {
	all := append(corpus(), slice.Map(wasiCommands, func(c wasiCommand) module { return c.module })...)
	modules, err := b.chosen(slices.DeleteFunc(all, func(m module) bool { return !b.hasWorkload(m) }))
	if err != nil {
		return nil, err
	}
	isCommand := func(m module) bool { return findCommand(m.Name) != nil }
	published, err := b.fetch(ctx, slices.DeleteFunc(slices.Clone(modules), isCommand), b.leftOut)
	if err != nil {
		return nil, err
	}
	built, err := inParallel(ctx, slice.Filter(modules, isCommand), b.buildCommand)
	return append(published, built...), err
}

// A request tells a script or the embedder what to run.
type request struct {
	Cache    string `json:"cache"`
	Scratch  string `json:"scratch"`
	Workload string `json:"workload"`
	Input    string `json:"input"`
	Module   string `json:"module"`
	// A WASI command has these. Stdin is a path.
	Args  []string `json:"args"`
	Stdin string   `json:"stdin"`

	Counters string `json:"counters"` // where workload.js saves the profile of an instrumented module
	URL      string `json:"url"`      // where a contender reports
}

func (b *bench) request(m subject, input, module string) request {
	r := request{Cache: b.cache, Scratch: b.scratch, Workload: m.Name, Input: input, Module: module}
	if m.command != nil {
		r.Workload, r.Args, r.Stdin = "wasi", m.command.args, b.stdinPath(m.Name, input)
	}
	return r
}

func (r request) String() string {
	text, _ := json.Marshal(r) // it has only strings
	return string(text)
}

// digest runs a workload once under Node, and returns a hash of its output.
func (b *bench) digest(ctx context.Context, r request, nodeFlags ...string) (string, error) {
	p, err := run(ctx, "node", append(nodeFlags, b.script("workload.js"), r.String())...)
	return strings.TrimSpace(p.stdout), err
}

// runChecked runs a workload once, and fails unless its output is that of the module as published or built.
func (b *bench) runChecked(ctx context.Context, m subject, r request, nodeFlags ...string) error {
	digest, err := b.digest(ctx, r, nodeFlags...)
	if err != nil {
		return err
	}
	original := b.published(m.Name)
	if m.command != nil {
		original = m.input.path
	}
	wanted, err := memoValue(b, []string{"digest", b.scriptsHash, m.input.hash, r.Input}, func() (string, error) {
		return b.digest(ctx, b.request(m, r.Input, original))
	})
	if err == nil && digest != wanted {
		err = fmt.Errorf("%s gives other output on its %q input than the original module", m.Name, r.Input)
	}
	return err
}

// The kinds of profile.
const (
	blockCounters = "counters"
	cpuProfile    = "cpuprofile"
)

// profile returns the path of a profile of the workload on its training input.
func (b *bench) profile(ctx context.Context, m subject, kind string) (string, error) {
	if !b.hasWorkload(m.module) {
		return "", fmt.Errorf("%s has no workload to take a profile of", m.Name)
	}
	key := []string{kind, b.scriptsHash, m.input.hash}
	if kind == blockCounters {
		key = append(key, b.toolHash)
	}
	folder, err := b.memo(key, func(folder string) error {
		log.Printf("making the %s of %s", kind, m.Name)
		if kind == cpuProfile {
			r := b.request(m, trainInput, m.input.path)
			return b.runChecked(ctx, m, r, "--cpu-prof", "--cpu-prof-dir", folder, "--cpu-prof-name", kind)
		}
		instrumented := b.temp("instrumented.wasm")
		if _, err := run(ctx, b.tool, "instrument", m.input.path, "-o", instrumented); err != nil {
			return err
		}
		r := b.request(m, trainInput, instrumented)
		r.Counters = filepath.Join(folder, kind)
		return b.runChecked(ctx, m, r)
	})
	return filepath.Join(folder, kind), err
}

// checkCommand runs both inputs of each workload under each setting.
func (b *bench) checkCommand(ctx context.Context) error {
	c, err := b.compare(ctx, b.workloads, levels...)
	if err != nil {
		return err
	}
	rows, err := inParallel(ctx, c.results, func(ctx context.Context, r result) ([]string, error) {
		row := []string{r.Name}
		for i, output := range r.outputs {
			for _, input := range []string{trainInput, timeInput} {
				if err := b.runChecked(ctx, r.subject, b.request(r.subject, input, output.path)); err != nil {
					return nil, fmt.Errorf("%s: %w", c.settings[i].heading(), err)
				}
			}
			row = append(row, "same output, with "+count(output.Helpers)+" helpers")
		}
		return row, nil
	})
	if err != nil {
		return err
	}
	t := newTable(append([]string{"Workload"}, slice.Map(c.settings, setting.heading)...)...)
	t.Rows = append(t.Rows, rows...)
	b.print(t)
	return nil
}
