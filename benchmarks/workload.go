package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"path/filepath"
	"slices"

	"wasm-outline/internal/slice"
)

// A workload drives one module under Node, through its package's own JavaScript
// with the module swapped (js/harness.js). Each has two different inputs:
// profiles are taken on one, and times on the other.

const (
	trainInput = "train"
	timeInput  = "time"
)

func (b *bench) hasWorkload(m module) bool { return exists(b.script("workloads/" + m.Name + ".js")) }

// workloads fetches the chosen modules that have a workload. A large one is
// taken as published, unless -large is set.
func (b *bench) workloads(ctx context.Context) ([]subject, error) {
	modules, err := b.chosen(slices.DeleteFunc(corpus(), func(m module) bool { return !b.hasWorkload(m) }))
	if err != nil {
		return nil, err
	}
	return b.fetch(ctx, modules, b.leftOut)
}

// A request tells a script what to run.
type request struct {
	Cache    string   `json:"cache"`
	Scratch  string   `json:"scratch"`
	Workload string   `json:"workload"`
	Input    string   `json:"input"`
	Modules  []string `json:"modules"`

	Counters string `json:"counters"` // where workload.js saves the profile of an instrumented module
	WarmUps  int    `json:"warmUps"`  // passes that are not timed
	Passes   int    `json:"passes"`
}

func (b *bench) request(m subject, input string, modules ...string) request {
	return request{Cache: b.cache, Scratch: b.scratch, Workload: m.Name, Input: input, Modules: modules}
}

// ask runs a script that imports js/harness.js, and returns its reply.
func ask[Reply any](ctx context.Context, script string, r request, nodeFlags ...string) (reply Reply, err error) {
	text, err := json.Marshal(r)
	if err != nil {
		return reply, err
	}
	p, err := run(ctx, "node", slices.Concat(nodeFlags, []string{"--preserve-symlinks", script, string(text)})...)
	if err != nil {
		return reply, err
	}
	return reply, json.Unmarshal([]byte(p.stdout), &reply)
}

// checkDigest fails unless the digest is that of the module as published.
func (b *bench) checkDigest(ctx context.Context, m subject, input, digest string) error {
	key := []string{"published digest", b.scriptsHash, m.SHA256, input}
	published, err := memoValue(b, key, func() (string, error) {
		return ask[string](ctx, b.script("workload.js"), b.request(m, input, b.published(m.Name)))
	})
	if err == nil && digest != published {
		err = fmt.Errorf("%s gives other output on its %q input than the published module", m.Name, input)
	}
	return err
}

// runChecked runs a workload once, and checks its output.
func (b *bench) runChecked(ctx context.Context, m subject, r request, nodeFlags ...string) error {
	digest, err := ask[string](ctx, b.script("workload.js"), r, nodeFlags...)
	if err != nil {
		return err
	}
	return b.checkDigest(ctx, m, r.Input, digest)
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
