package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"wasm-outline/ir/size"
	"wasm-outline/ir/size/report"
	"wasm-outline/outline"
)

type sizeJob struct {
	reportFlags
	source    reportSource
	why       string
	potential bool
	level     outline.Level
}

func newSizeCommand() *cobra.Command {
	var job sizeJob
	cmd := &cobra.Command{
		Use:   "size IN",
		Short: "Show where a module's bytes are",
		Long: `Show where the bytes of a module or a component are: by section, by function,
by crate, namespace or package, and by what keeps them alive.

A report saved as JSON can be IN again, or either side of diff. If a budget is
breached, the report is still written, and the exit code is 3. KB and MB are
powers of 1000, and KiB and MiB of 1024.`,
		Example: `  wasm-outline size app.wasm
  wasm-outline size app.wasm -o size.html
  wasm-outline size app.wasm --group-by crate --potential
  wasm-outline size app.wasm --why core::fmt::write
  wasm-outline size app.wasm --symbols unstripped.wasm --format json > baseline.json
  wasm-outline size app.wasm --metric gzip --max-size 500KB --max-size regex=80KiB`,
		Args: wantArgs("IN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			job.source.path = args[0]
			return job.run(cmd)
		},
	}
	job.addTo(cmd, true)
	flags := cmd.Flags()
	flags.StringVar(&job.why, "why", "", "show the path that keeps the function with this `NAME` or index alive")
	flags.BoolVar(&job.potential, "potential", false, "add what outlining would save")
	addChoiceFlag(cmd, &job.level, "level", "O", "the level that --potential outlines at", "s", "z")
	flags.StringVar(&job.source.symbols, "symbols", "", "take names from `FILE`: an unstripped twin or an Emscripten symbol map")
	flags.StringVar(&job.source.functionMap, "function-map", "", "know the helpers by `FILE`, from the run that outlined IN")
	return cmd
}

func (j *sizeJob) run(cmd *cobra.Command) error {
	asksWhy := cmd.Flags().Changed("why")
	switch {
	case asksWhy && j.why == "":
		return errors.New("--why needs the name of a function")
	case cmd.Flags().Changed("level") && !j.potential:
		return errors.New("a level has a meaning only with --potential")
	case asksWhy && !cmd.Flags().Changed("brotli"):
		j.brotli = false
	}
	if err := j.prepare(cmd, j.source.files()); err != nil {
		return err
	}
	r, err := j.load(cmd.Context())
	if err != nil {
		return err
	}
	render := func(w io.Writer, opts report.Options) error { return report.Size(w, r, opts) }
	if asksWhy {
		funcs, err := r.Find(j.why)
		if err != nil {
			return fileError(j.source.path, err)
		}
		render = func(w io.Writer, opts report.Options) error { return report.Why(w, r, funcs, opts) }
	}
	verdicts, err := r.Check(j.budgets...)
	if err != nil {
		return fileError(j.source.path, err)
	}
	return j.finish(cmd, j.source.files(), verdicts, render)
}

func (j *sizeJob) load(ctx context.Context) (*size.Report, error) {
	module, r, err := j.source.read()
	switch {
	case err != nil:
		return nil, err
	case r != nil && j.potential && !r.HasPotential:
		return nil, fileError(j.source.path, errors.New("--potential needs the module, and this is a saved report"))
	case r != nil:
		return r, nil
	case !j.potential:
		return j.source.analyze(ctx, module, j.brotli)
	}
	progress, wipe := showProgress()
	defer wipe()
	var result *outline.Result
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		r, err = j.source.analyze(ctx, module, j.brotli)
		return err
	})
	group.Go(func() (err error) {
		result, err = outline.Run(ctx, module, outline.Options{Level: j.level, Progress: progress})
		return fileError(j.source.path, err)
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return r, r.SetPotential(result.Savings)
}
