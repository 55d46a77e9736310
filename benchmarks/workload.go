package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strconv"
)

// A workload drives one corpus module under Node, through its package's own
// JavaScript with the module swapped (js/workload.js). Each has two different
// inputs: profiles are taken on one, and times on the other.

var workloadNames = []string{"sqlite", "quickjs", "mozjpeg", "dprint-json", "resvg", "esbuild"}

const (
	trainInput = "train"
	timeInput  = "time"
)

type workload struct {
	name  string
	label string   // the name, and what is unusual about the module
	input wasmFile // what the tool is given

	// Made on first use:
	digests  map[string]string // of the published module's output, by input
	profiles map[profileKind]string
	smallest *outlined
}

// workloads fetches the chosen workloads' modules. The tool gets their -Oz
// inputs, but a large module as published unless -large is set.
func (b *bench) workloads(ctx context.Context) ([]*workload, error) {
	names, err := choose(workloadNames, b.only, func(name string) string { return name })
	if err != nil {
		return nil, err
	}
	modules, err := choose(corpus(), names, moduleName)
	if err != nil {
		return nil, err
	}
	if err := b.download(ctx, modules); err != nil {
		return nil, err
	}
	if err := b.optimise(ctx, slices.DeleteFunc(slices.Clone(modules), b.leftOut)); err != nil {
		return nil, err
	}
	var workloads []*workload
	for _, m := range modules {
		w := &workload{name: m.Name, label: m.Name, digests: map[string]string{}, profiles: map[profileKind]string{}}
		path := b.optimised(m.Name)
		if b.leftOut(m) {
			path, w.label = b.published(m.Name), m.Name+" as published"
		}
		if w.input, err = measureFile(path); err != nil {
			return nil, err
		}
		workloads = append(workloads, w)
	}
	return workloads, nil
}

// A workloadRun is what js/workload.js prints.
type workloadRun struct {
	Digest string
	timing // of the work alone; CPU is that of the main thread
}

func (b *bench) workloadArgs(w *workload, input, module string) []string {
	return []string{b.script("workload.js"), b.cache, w.name, input, module}
}

func runWorkload(ctx context.Context, nodeArgs []string) (result workloadRun, err error) {
	p, err := run(ctx, "node", nodeArgs...)
	if err != nil {
		return result, err
	}
	return result, json.Unmarshal([]byte(p.stdout), &result)
}

// runChecked runs Node, and fails unless the workload's output is the same as
// with the module as published.
func (b *bench) runChecked(ctx context.Context, w *workload, input string, nodeArgs []string) (process, error) {
	if w.digests[input] == "" {
		original, err := runWorkload(ctx, b.workloadArgs(w, input, b.published(w.name)))
		if err != nil {
			return process{}, err
		}
		w.digests[input] = original.Digest
	}
	result, err := runWorkload(ctx, nodeArgs)
	if err == nil && result.Digest != w.digests[input] {
		err = fmt.Errorf("%s gives other output on its %q input than the published module", w.name, input)
	}
	return process{timing: result.timing}, err
}

type profileKind string

const (
	noProfile     profileKind = ""
	blockCounters profileKind = "counters.profile"
	cpuProfile    profileKind = "node.cpuprofile"
)

// profile returns a profile of the workload on its training input.
func (b *bench) profile(ctx context.Context, w *workload, kind profileKind) (string, error) {
	if path, ok := w.profiles[kind]; ok {
		return path, nil
	}
	log.Printf("making %s of %s", kind, w.name)
	path := b.temp(string(kind))
	var args []string
	if kind == blockCounters {
		instrumented := b.temp("instrumented.wasm")
		if _, err := run(ctx, b.tool, "instrument", w.input.path, "-o", instrumented); err != nil {
			return "", err
		}
		args = append(b.workloadArgs(w, trainInput, instrumented), path)
	} else {
		args = append([]string{"--cpu-prof", "--cpu-prof-dir", filepath.Dir(path), "--cpu-prof-name", filepath.Base(path)},
			b.workloadArgs(w, trainInput, w.input.path)...)
	}
	w.profiles[kind] = path
	_, err := b.runChecked(ctx, w, trainInput, args)
	return path, err
}

// outlineWorkload runs the tool on a workload's module, after making whatever
// the setting's flags depend on.
func (b *bench) outlineWorkload(ctx context.Context, w *workload, s setting) (outlined, error) {
	flags := slices.Clone(s.flags)
	if s.profile != noProfile {
		path, err := b.profile(ctx, w, s.profile)
		if err != nil {
			return outlined{}, err
		}
		flags = append(flags, "--profile", path)
	}
	if s.fit != 0 {
		if w.smallest == nil {
			result, err := b.outline(ctx, w.input, smallest.flags...)
			if err != nil {
				return outlined{}, err
			}
			w.smallest = &result
		}
		size := w.input.total - (w.input.total-w.smallest.total)*s.fit/100
		flags = append(flags, "--fit", strconv.Itoa(size))
	}
	return b.outline(ctx, w.input, flags...)
}

// describeTraining returns, for a legend, the flags that outlineWorkload adds.
func (s setting) describeTraining() (flags []string) {
	if s.profile != noProfile {
		flags = append(flags, "--profile", string(s.profile))
	}
	if s.fit != 0 {
		flags = append(flags, "--fit", fmt.Sprintf("<%d%% of the way to -Oz's size>", s.fit))
	}
	return flags
}

// checkCommand runs both inputs of each workload at both levels.
func checkCommand(ctx context.Context, b *bench) error {
	settings, err := b.prepare(ctx, levels)
	if err != nil {
		return err
	}
	workloads, err := b.workloads(ctx)
	if err != nil {
		return err
	}
	t := newTable("Output of both inputs against the published module's."+b.legend(settings),
		append([]string{"Workload"}, each(settings, settingName)...)...)
	for _, w := range workloads {
		var cells []string
		for _, s := range settings {
			output, err := b.outlineWorkload(ctx, w, s)
			if err != nil {
				return err
			}
			for _, input := range []string{trainInput, timeInput} {
				if _, err := b.runChecked(ctx, w, input, b.workloadArgs(w, input, output.path)); err != nil {
					return fmt.Errorf("setting %s: %w", s.name, err)
				}
			}
			cells = append(cells, fmt.Sprintf("same, with %s helpers", count(float64(output.Helpers))))
		}
		t.add(w.label, cells...)
	}
	b.print(t)
	return nil
}
