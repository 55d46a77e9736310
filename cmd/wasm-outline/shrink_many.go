package main

// The main job for several modules. All are read and all are outlined before
// any is written.

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/semaphore"

	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/parallel"
)

// maxBytesAtOnce bounds the modules that are outlined at one time, and so the
// memory. A larger one runs alone, and has work enough for every processor.
const maxBytesAtOnce = 64 << 20

// oneModuleFlags name a file that describes a single module.
var oneModuleFlags = []string{
	"profile", "symbols", "function-map", "output-symbols", "input-source-map", "output-source-map", "output-source-map-url",
}

// A scope is the paths that the command line gave, and where their files go.
type scope struct {
	paths  []string
	outDir string // "" in place
}

func (s *scope) destination(f infile.Entry) string {
	if s.outDir == "" {
		return f.Path
	}
	return fspath.In(s.outDir, filepath.FromSlash(f.Name))
}

// isOutput reports whether a search came upon what an earlier run wrote.
func (s *scope) isOutput(f infile.Entry) bool {
	return s.outDir != "" && f.Root != "" && fspath.IsWithin(f.Path, s.outDir) && !fspath.IsWithin(f.Root, s.outDir)
}

// leadsOut reports whether replacing a file would, by a link, change one that was not given.
func (s *scope) leadsOut(f infile.Entry) bool {
	if f.Root == "" || fspath.IsWithin(f.Path, f.Root) || !fspath.Same(f.Path, s.destination(f)) {
		return false
	}
	return !slices.ContainsFunc(s.paths, func(path string) bool { return fspath.IsWithin(f.Path, path) })
}

func (j *shrinkJob) runMany(cmd *cobra.Command, paths []string) error {
	start, ctx := time.Now(), cmd.Context()
	given := &scope{paths: paths, outDir: j.outDir}
	runs, notes, err := j.plan(given)
	if err != nil {
		return err
	}
	if err := prepareAll(cmd, runs); err != nil {
		return err
	}
	if err := j.outlineAll(ctx, runs); err != nil {
		return err
	}
	holders, digestNotes, err := updateDigests(ctx, runs, given)
	if err != nil {
		return err
	}
	total := newTotalSummary(runs, holders, append(notes, digestNotes...), time.Since(start))
	summaryJSON, err := total.json()
	if err != nil {
		return err
	}
	var inputs []string
	var outputs []output
	for _, r := range runs {
		inputs = append(inputs, r.inputs()...)
		outputs = append(outputs, r.outputs...)
	}
	outputs = slices.Concat(outputs, holders, []output{j.jsonOutput(summaryJSON)})
	if err := writeOutputs(ctx, inputs, outputs...); err != nil {
		return err
	}
	if !j.quiet {
		total.print(os.Stderr, j.outlining.forFirmware())
	}
	return nil
}

// jsonOutput may go into the folder of --out-dir before that exists.
func (j *shrinkJob) jsonOutput(data []byte) output {
	return output{path: j.json, data: data, makeFolders: j.outDir != "" && fspath.IsWithin(j.json, j.outDir)}
}

// plan returns a run for each module, and a note for each that is passed over.
func (j *shrinkJob) plan(given *scope) (runs []*moduleRun, notes []string, _ error) {
	files, err := infile.FindModules(given.paths...)
	if err != nil {
		return nil, nil, err
	}
	for _, f := range files {
		switch {
		case given.isOutput(f):
		case !fspath.IsFile(f.Path):
			return nil, nil, fmt.Errorf("%s: it is not a plain file; use -o", f.Path)
		case given.leadsOut(f):
			notes = append(notes, fmt.Sprintf("%s was left alone: a link leads out of %s, to %s", f.Path, f.Root, fspath.Resolve(f.Path)))
		default:
			runs = append(runs, &moduleRun{job: j, in: f.Path, out: given.destination(f), searched: f.Root != ""})
		}
	}
	switch {
	case len(runs) > 0:
		return runs, notes, nil
	case len(notes) > 0:
		return nil, nil, fmt.Errorf("nothing to outline, since %s", notes[0])
	}
	return nil, nil, fmt.Errorf("%s: %w outside %s", strings.Join(given.paths, ", "), infile.ErrNoModules, given.outDir)
}

// prepareAll refuses a flag that describes one module as soon as there is a
// second, and ahead of any error that the flag caused.
func prepareAll(cmd *cobra.Command, runs []*moduleRun) error {
	near := neighbours{}
	var programs []*moduleRun
	var failure error
	for _, r := range runs {
		failure = cmp.Or(failure, r.prepare(near))
		if !r.wrapper {
			programs = append(programs, r)
		}
		if i := slices.IndexFunc(oneModuleFlags, cmd.Flags().Changed); i >= 0 && len(programs) > 1 {
			return fmt.Errorf("--%s is for one module, and both %s and %s were found", oneModuleFlags[i], programs[0].in, programs[1].in)
		}
	}
	return failure
}

// outlineAll checks that the outputs have a place, and then makes them.
func (j *shrinkJob) outlineAll(ctx context.Context, runs []*moduleRun) error {
	var inputs []string
	planned := []output{j.jsonOutput(nil)}
	for _, r := range runs {
		inputs = append(inputs, r.inputs()...)
		planned = append(planned, r.planned()...)
	}
	if err := checkOutputs(inputs, planned...); err != nil {
		return err
	}
	if !j.quiet {
		report, wipe := showProgress()
		defer wipe()
		shareProgress(runs, report)
	}
	// With the largest first, the processors finish at about the same time.
	queue := slices.Clone(runs)
	slices.SortStableFunc(queue, func(a, b *moduleRun) int { return cmp.Compare(len(b.module), len(a.module)) })
	defer limitMemory(queue)()
	memory := semaphore.NewWeighted(maxBytesAtOnce)
	work := func(i int) error {
		weight := int64(min(len(queue[i].module), maxBytesAtOnce))
		if err := memory.Acquire(ctx, weight); err != nil {
			return err
		}
		defer memory.Release(weight)
		return queue[i].run(ctx)
	}
	return parallel.For(ctx, len(queue), func() func(int) error { return work })
}
