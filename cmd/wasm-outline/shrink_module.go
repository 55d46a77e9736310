package main

// One module's part of the main job: read it and the files beside it, outline,
// and make the outputs. Nothing here writes.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"wasm-outline/internal/component"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/display"
	"wasm-outline/internal/infile"
	"wasm-outline/ir/convert"
	"wasm-outline/outline"
)

// A moduleRun is the main job for one module.
type moduleRun struct {
	job      *shrinkJob
	in, out  string
	searched bool // it was found in a folder, and not named

	// What prepare finds.
	module  []byte
	wrapper bool
	opts    outline.Options
	side    *sideFiles
	reading time.Duration

	// What run makes.
	outlined []byte
	summary  *summary
	outputs  []output // encoded, the module last
}

// prepare reads all that the run needs.
func (r *moduleRun) prepare(near neighbours) (err error) {
	start := time.Now()
	defer func() { r.reading = time.Since(start) }()
	r.module, err = infile.Module(r.in)
	if err != nil {
		return err
	}
	if infile.HasTextName(r.out) && component.Is(r.module) {
		return infile.Error(r.in, errors.New("a component cannot be written as text; name OUT with .wasm"))
	}
	r.side = &sideFiles{in: r.in, out: r.out, mirrored: r.job.outDir != "", near: near}
	r.wrapper = r.job.takesMany() && isWrapper(r.module, r.searched)
	if r.wrapper {
		// It is read and measured like any other, but the result is dropped.
		r.opts.Objective = r.job.outlining.opts.Objective
		return nil
	}
	r.opts, err = r.job.outlining.options(r.in, r.module)
	if err != nil {
		return err
	}
	r.opts.Verify = r.job.verify
	return r.side.find(r.job.side, r.job.outlining.symbols, r.module, &r.opts)
}

func (r *moduleRun) inputs() []string {
	return slices.Concat([]string{r.in}, r.job.outlining.files(), r.side.inputs())
}

// planned returns the outputs without their data, for checkOutputs.
func (r *moduleRun) planned() []output {
	return append(r.side.planned(), r.functionMapOutput(nil), r.moduleOutput(nil))
}

func (r *moduleRun) functionMapOutput(data []byte) output {
	if r.wrapper {
		return output{}
	}
	return output{path: r.job.functionMap, data: data}
}

func (r *moduleRun) moduleOutput(data []byte) output {
	o := output{path: r.out, data: data, binary: true, replaces: r.in}
	if r.job.outDir != "" {
		o.succeeds = r.in
		o.makeFolders = true
	}
	return o
}

func (r *moduleRun) run(ctx context.Context) error {
	start := time.Now()
	result, err := r.outline(ctx)
	if err != nil {
		return err
	}
	r.outlined = result.Module
	changed := !bytes.Equal(r.module, result.Module)
	if changed {
		r.side.noteLeftBehind(result)
	}
	r.summary = newSummary(r.in, r.out, r.opts, result, r.side, r.reading+time.Since(start))
	r.summary.Verified = r.opts.Verify && changed
	return r.render(ctx, result)
}

func (r *moduleRun) outline(ctx context.Context) (*outline.Result, error) {
	result, err := outline.Run(ctx, r.module, r.opts)
	if errors.Is(err, debuginfo.ErrSourceMap) && r.side.sourceMap.from != "" {
		return nil, infile.Error(r.side.sourceMap.from, err)
	}
	if err != nil {
		return nil, infile.Error(r.in, outlineError(err))
	}
	growth, linkGrowth := len(result.Module)-len(r.module), r.side.linkGrowth(result.Module)
	switch {
	case r.wrapper:
		return r.keepInput(result)
	case growth <= 0 || linkGrowth <= 0:
	case r.side.oldLinksWouldServe(r.job.side, r.opts.Debug):
		r.side.notes = []string{"it was left as it is, since side files of its own would need longer links than outlining pays for"}
		return r.keepInput(result)
	default:
		r.side.note("the output is larger than the input, since its links to side files are %s longer",
			display.Plural(linkGrowth, "byte"))
	}
	return result, nil
}

// keepInput returns the result of changing nothing, with the sizes that another result measured.
func (r *moduleRun) keepInput(measured *outline.Result) (*outline.Result, error) {
	before := measured.Before
	size := map[outline.Objective]int{outline.Raw: before.File, outline.Gzip: before.Gzip, outline.Brotli: before.Brotli}[r.opts.Objective]
	if fit := r.job.outlining.fit.bound(); fit != nil && size > *fit {
		return nil, infile.Error(r.in, outlineError(&outline.FitError{Wanted: *fit, Smallest: size}))
	}
	kept := &outline.Result{Module: r.module, Before: before, After: before}
	for index := range measured.Funcs {
		kept.Funcs = append(kept.Funcs, uint32(index))
	}
	return kept, nil
}

// render makes the outputs, and adds to the summary what came of that.
func (r *moduleRun) render(ctx context.Context, result *outline.Result) error {
	module, err := r.inOutputFormat(ctx, result.Module)
	if err != nil {
		return err
	}
	files, notes, err := encode(ctx, append(r.side.outputs(result), r.moduleOutput(module)))
	if err != nil {
		return err
	}
	r.summary.Notes = append(r.summary.Notes, notes...)
	r.summary.Written = []string{}
	for _, f := range files {
		if f.path != r.out {
			r.summary.Written = append(r.summary.Written, f.path)
		}
		if infile.PlainName(f.path) == infile.PlainName(r.out) {
			r.summary.Notes = append(r.summary.Notes, f.growthNote()...)
		}
	}
	r.outputs = files
	if r.job.functionMap == "" {
		return nil
	}
	functionMap, err := json.Marshal(result.FunctionMap())
	r.outputs = slices.Insert(files, 0, r.functionMapOutput(append(functionMap, '\n')))
	return err
}

func (r *moduleRun) inOutputFormat(ctx context.Context, module []byte) ([]byte, error) {
	if !infile.HasTextName(r.out) {
		return module, nil
	}
	text, dropped, err := convert.Text(ctx, module)
	if len(dropped) > 0 {
		note := "left out of the text, which has no byte offsets: " + strings.Join(dropped, ", ")
		r.summary.Notes = append(r.summary.Notes, note)
	}
	return text, infile.Error(r.out, err)
}
