package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"wasm-outline/ir/size"
	"wasm-outline/ir/size/report"
)

type diffJob struct {
	reportFlags
	old, new     reportSource
	allowMissing bool
}

func newDiffCommand() *cobra.Command {
	var job diffJob
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what made a module grow or shrink, and check budgets",
		Long: `Show which functions and sections made a module grow or shrink, and check budgets.

Either side is a module, a component, or a report saved by size --format json.
Functions are matched by name, and then by their code and their place in the
call graph, so stripped builds can be compared too.

If a budget is breached, the report is still written, and the exit code is 3.
KB and MB are powers of 1000, and KiB and MiB of 1024.`,
		Example: `  wasm-outline diff old.wasm new.wasm
  wasm-outline diff old.wasm new.wasm -o changes.html
  wasm-outline diff baseline.json app.wasm --allow-missing --max-growth 2% --format markdown
  wasm-outline diff baseline.json app.wasm --metric brotli --max-size 500KB --max-growth data=4KiB`,
		Args: wantArgs("OLD", "NEW"),
		RunE: func(cmd *cobra.Command, args []string) error {
			job.old.path, job.new.path = args[0], args[1]
			return job.run(cmd)
		},
	}
	job.addTo(cmd, false)
	flags := cmd.Flags()
	flags.Var(budgetFlag{&job.budgets, true}, "max-growth", "exit 3 if it grew by more than a size or a percentage; may be repeated")
	flags.BoolVar(&job.allowMissing, "allow-missing", false, "if OLD does not exist, take this for a first run")
	flags.StringVar(&job.new.symbols, "symbols", "", "take NEW's names from `FILE`: an unstripped twin or an Emscripten symbol map")
	flags.StringVar(&job.old.symbols, "old-symbols", "", "take OLD's names from `FILE`")
	flags.StringVar(&job.new.functionMap, "function-map", "", "know NEW's helpers by `FILE`, from the run that outlined it")
	flags.StringVar(&job.old.functionMap, "old-function-map", "", "know OLD's helpers by `FILE`")
	return cmd
}

func (j *diffJob) run(cmd *cobra.Command) error {
	inputs := slices.Concat(j.old.files(), j.new.files())
	if err := j.prepare(cmd, inputs); err != nil {
		return err
	}
	old, new, err := j.load(cmd.Context())
	if err != nil {
		return err
	}
	d := size.Compare(old, new)
	verdicts, err := d.Check(j.budgets...)
	if err != nil {
		return err
	}
	return j.finish(cmd, inputs, verdicts, func(w io.Writer, opts report.Options) error { return report.Diff(w, d, opts) })
}

// load works on both sides at once. Of two errors it gives OLD's, whichever came first.
func (j *diffJob) load(ctx context.Context) (old, new *size.Report, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var wg sync.WaitGroup
	var newErr error
	wg.Go(func() {
		var module []byte
		if module, new, newErr = j.new.read(); new == nil && newErr == nil {
			new, newErr = j.new.analyze(ctx, module, j.brotli)
		}
	})
	module, old, err := j.old.read()
	switch {
	case errors.Is(err, fs.ErrNotExist) && j.allowMissing:
		err = nil
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("%w; on a first run, which has no baseline, use --allow-missing", err)
	case old == nil && err == nil:
		old, err = j.old.analyze(ctx, module, j.brotli)
	}
	if err != nil {
		cancel()
	}
	wg.Wait()
	return old, new, cmp.Or(err, newErr)
}
