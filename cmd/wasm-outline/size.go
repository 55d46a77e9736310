package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"wasm-outline/ir/size"
	"wasm-outline/ir/size/report"
	"wasm-outline/outline"
)

type sizeJob struct {
	reportFlags
	source    reportSource
	potential bool
	level     outline.Level
}

func newSizeCommand() *cobra.Command {
	var job sizeJob
	cmd := &cobra.Command{
		Use:   "size IN...",
		Short: "Show where a module's bytes are",
		Long: `Show where the bytes of a module or a component are: by section, by function,
by crate, package or source file, by piece of data, and by what keeps them alive.
A folder is searched for modules, and several modules are reported on together.

A report saved as JSON can be IN again, or either side of diff. If a budget is
breached, the report is still written, and the exit code is 3. KB and MB are
powers of 1000, and KiB and MiB of 1024.`,
		Example: `  wasm-outline size app.wasm
  wasm-outline size app.wasm -o size.html
  wasm-outline size app.wasm --group-by crate --potential
  wasm-outline size app.wasm --group-by file --metric gzip
  wasm-outline size app.wasm --data
  wasm-outline size app.wasm --why core::fmt::write
  wasm-outline size app.wasm --symbols unstripped.wasm --format json > baseline.json
  wasm-outline size app.wasm --max-size gzip=500KB --max-size regex=80KiB
  wasm-outline size dist -o baseline.json -o size.html --max-size 'app-*.wasm:gzip=200KB'`,
		Args: wantArgsAndMore("IN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			job.source.paths = args
			return job.run(cmd)
		},
	}
	job.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&job.why, "why", "", "show the path that keeps the function with this `NAME` or index alive")
	flags.BoolVar(&job.potential, "potential", false, "add what outlining would save")
	addChoiceFlag(cmd, &job.level, "level", "O", "the level that --potential outlines at", "s", "z")
	flags.StringVar(&job.source.symbols, "symbols", "",
		"take names from `FILE`: an unstripped twin, an Emscripten symbol map or a source map")
	flags.StringVar(&job.source.functionMap, "function-map", "",
		"know the helpers by `FILE`, from the run that outlined IN")
	return cmd
}

func (j *sizeJob) run(cmd *cobra.Command) error {
	if cmd.Flags().Changed("level") && !j.potential {
		return errors.New("a level has a meaning only with --potential")
	}
	if err := j.prepare(cmd, j.why == ""); err != nil {
		return err
	}
	inputs, err := j.source.files()
	if err = cmp.Or(err, j.checkFiles(inputs)); err != nil {
		return err
	}
	set, err := j.load(cmd.Context())
	if err != nil {
		return err
	}
	if j.potential && slices.ContainsFunc(set.Reports, func(r *size.Report) bool { return !r.HasPotential }) {
		return j.source.errorIn(errors.New("--potential needs the module, and this is a saved report"))
	}
	verdicts, err := set.Check(j.limits.budgets...)
	if err != nil {
		return j.source.errorIn(err)
	}
	return j.finish(cmd, inputs, verdicts, func(w io.Writer, opts report.Options) error {
		if j.why != "" {
			return j.source.errorIn(report.Why(w, set, j.why, opts))
		}
		return report.Set(w, set, opts)
	})
}

func (j *sizeJob) load(ctx context.Context) (*size.Set, error) {
	if !j.potential {
		return j.source.load(ctx, j.measures(), nil)
	}
	potential := &outline.Options{Level: j.level}
	// One bar cannot follow several modules at once.
	if j.source.isOneFile() {
		progress, wipe := showProgress()
		defer wipe()
		potential.Progress = progress
	}
	return j.source.load(ctx, j.measures(), potential)
}
