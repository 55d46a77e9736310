package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"wasm-outline/internal/infile"
	"wasm-outline/ir"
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
		Use:   "diff OLD NEW...",
		Short: "Show what made a module grow or shrink, and check budgets",
		Long: `Show which functions, strings and sections made a module grow or shrink, and
check budgets. Each addition is charged to the changed function that needs it.

Either side is a module, a component, a folder of them, or a report saved by
size --format json. Files pair by path, then by name without a content hash,
then by content. Functions are matched by name, and then by their code and
their place in the call graph, so stripped builds can be compared too.

If a budget is breached, the report is still written, and the exit code is 3.
KB and MB are powers of 1000, and KiB and MiB of 1024.`,
		Example: `  wasm-outline diff old.wasm new.wasm
  wasm-outline diff old.wasm new.wasm -o changes.html
  wasm-outline diff old.wasm new.wasm --why digits_to_dec_str
  wasm-outline diff baseline.json app.wasm --allow-missing --max-growth 2% --format markdown
  wasm-outline diff baseline.json app.wasm --max-size brotli=500KB --max-growth data=4KiB
  wasm-outline diff baseline.json dist --max-growth gzip=2% -o size.md -o size.html`,
		Args: wantArgsAndMore("OLD", "NEW"),
		RunE: func(cmd *cobra.Command, args []string) error {
			job.old.paths, job.new.paths = args[:1], args[1:]
			return job.run(cmd)
		},
	}
	job.addTo(cmd)
	flags := cmd.Flags()
	flags.Var(budgetFlag{&job.limits, true}, "max-growth",
		"exit 3 if it grew by more than a size or a percentage; may be repeated")
	flags.StringVar(&job.why, "why", "",
		"show the path that keeps the function with this `NAME` or index alive, and what changed on it")
	flags.BoolVar(&job.allowMissing, "allow-missing", false, "if OLD does not exist, take this for a first run")
	flags.StringVar(&job.new.symbols, "symbols", "",
		"take NEW's names from `FILE`: an unstripped twin, an Emscripten symbol map or a source map")
	flags.StringVar(&job.old.symbols, "old-symbols", "", "take OLD's names from `FILE`")
	flags.StringVar(&job.new.functionMap, "function-map", "",
		"know NEW's helpers by `FILE`, from the run that outlined it")
	flags.StringVar(&job.old.functionMap, "old-function-map", "", "know OLD's helpers by `FILE`")
	return cmd
}

func (j *diffJob) run(cmd *cobra.Command) error {
	if err := j.prepare(cmd, false); err != nil {
		return err
	}
	oldFiles, oldErr := j.old.files()
	firstRun := j.allowMissing && errors.Is(oldErr, fs.ErrNotExist)
	if err := j.checkBaseline(oldErr); err != nil && !firstRun {
		return err
	}
	inputs, err := j.new.files()
	inputs = append(oldFiles, inputs...)
	if err = cmp.Or(err, j.checkFiles(inputs)); err != nil {
		return err
	}
	old, new, err := j.load(cmd.Context(), firstRun)
	if err != nil {
		return err
	}
	d, err := size.CompareSets(cmd.Context(), old, new)
	if err != nil {
		return err
	}
	verdicts, err := d.Check(j.limits.budgets...)
	if err != nil {
		return err
	}
	if firstRun {
		j.warnOfFirstRun()
	}
	return j.finish(cmd, inputs, verdicts, func(w io.Writer, opts report.Options) error {
		if j.why != "" {
			return j.new.errorIn(report.DiffWhy(w, d, j.why, opts))
		}
		return report.SetDiff(w, d, opts)
	})
}

// checkBaseline says what is wrong with OLD, given the error of finding its files.
func (j *diffJob) checkBaseline(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		advice := cmp.Or(j.hashAdvice(), "on a first run, which has no baseline, use --allow-missing")
		return fmt.Errorf("%w; %s", err, advice)
	case err == nil && len(j.new.paths) > 1 && j.old.isOneFile() && infile.HasModuleName(j.old.paths[0]):
		// The shell makes this of old/*.wasm new/*.wasm, and nothing tells where one list ends.
		return errors.New("OLD is one module, and several paths follow; to compare many files, name their two folders")
	}
	return err
}

// hashAdvice points to a file whose name differs from that of a missing OLD only in its content hash.
func (j *diffJob) hashAdvice() string {
	folder, name := filepath.Split(j.old.paths[0])
	entries, _ := os.ReadDir(folder + ".") // Without the folder there is no advice.
	for _, entry := range entries {
		if infile.HasModuleName(entry.Name()) && size.Unhashed(entry.Name()) == size.Unhashed(name) {
			return folder + entry.Name() + " has that name with another hash: " +
				"name the two folders, and such files are paired"
		}
	}
	return ""
}

// warnOfFirstRun says that there is no baseline, unless the first line on
// standard output is about to and there is nothing to add.
func (j *diffJob) warnOfFirstRun() {
	advice := j.hashAdvice()
	titled := slices.ContainsFunc(j.targets, func(t reportTarget) bool {
		return t.path == stdio && (t.format == report.Text || t.format == report.Markdown)
	})
	if titled && advice == "" {
		return
	}
	warning := "warning: the baseline " + j.old.paths[0] +
		" is missing, so nothing is compared and growth is not checked"
	if advice != "" {
		warning += "; " + advice
	}
	fmt.Fprintln(os.Stderr, ir.Printable(warning))
}

// load works on both sides at once. Of two errors it gives OLD's, whichever came first.
func (j *diffJob) load(ctx context.Context, firstRun bool) (old, new *size.Set, newErr error) {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		if !firstRun {
			old, err = j.old.load(ctx, j.measures(), nil)
		}
		return err
	})
	new, newErr = j.new.load(ctx, j.measures(), nil)
	oldErr := group.Wait()
	return old, new, cmp.Or(oldErr, newErr)
}
