package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"wasm-outline/cmd/internal/wast"
	"wasm-outline/internal/display"
	"wasm-outline/internal/infile"
	"wasm-outline/ir"
	"wasm-outline/outline"
)

func newWastCommand() *cobra.Command {
	var asWritten, quiet bool
	cmd := &cobra.Command{
		Use:   "wast FILE...",
		Short: "Run specification-style scripts, as written and outlined",
		Long: `Run each script twice in the built-in interpreter: as it is written, and with
every module outlined as far as the rules allow, whatever that costs in bytes.

Each failure is printed with its line, then each script's count of assertions
and of helpers made. The exit code is 3 if anything failed.`,
		Example: `  wasm-outline wast spec/test/core/*.wast
  wasm-outline wast --as-written --quiet mine.wast`,
		Args: func(cmd *cobra.Command, paths []string) error {
			return wantArgs("FILE")(cmd, paths[:min(1, len(paths))])
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			return runScripts(cmd.Context(), cmd.OutOrStdout(), paths, asWritten, quiet)
		},
	}
	cmd.Flags().BoolVar(&asWritten, "as-written", false, "leave out the outlined run")
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print only failures")
	return cmd
}

// A scriptTally counts each assertion once, and a failure in each run that has it.
type scriptTally struct {
	assertions, helpers, failures int
}

func (t scriptTally) String() string {
	return display.Plural(t.assertions, "assertion") + ", " + display.Plural(t.helpers, "helper") + ", " + display.Plural(t.failures, "failure")
}

func runScripts(ctx context.Context, w io.Writer, paths []string, asWritten, quiet bool) error {
	var total scriptTally
	failed := 0
	for _, path := range paths {
		tally, lines, err := runScript(ctx, path, asWritten)
		if err != nil {
			return err
		}
		total.assertions += tally.assertions
		total.helpers += tally.helpers
		total.failures += tally.failures
		failed += min(1, tally.failures)
		if !quiet {
			lines = append(lines, fmt.Sprintf("%s: %s", infile.Name(path), tally))
		}
		if err := printLines(w, lines...); err != nil {
			return err
		}
	}
	if len(paths) > 1 && !quiet {
		if err := printLines(w, fmt.Sprintf("%d scripts: %s", len(paths), total)); err != nil {
			return err
		}
	}
	if failed > 0 {
		return checkFailed(fmt.Errorf("%d of %s failed", failed, display.Plural(len(paths), "script")))
	}
	return nil
}

// runScript also returns a line for each failure.
func runScript(ctx context.Context, path string, asWritten bool) (tally scriptTally, lines []string, err error) {
	src, err := infile.Read(path)
	if err != nil {
		return tally, nil, err
	}
	if len(src) == 0 { // as a failed step leaves it, and it would pass
		return tally, nil, infile.Error(path, errors.New("the file is empty"))
	}
	if infile.IsBinary(src) {
		return tally, nil, infile.Error(path, errors.New("it is a binary module, not a script"))
	}
	script, err := wast.Parse(src)
	if err != nil {
		return tally, nil, infile.Error(path, err)
	}
	note := func(report *wast.Report, run string) {
		tally.assertions, tally.helpers = report.Assertions, report.Helpers
		tally.failures += len(report.Failures)
		for _, f := range report.Failures {
			lines = append(lines, fmt.Sprintf("%s:%d: %s: %v", infile.Name(path), f.Line, run, f.Err))
		}
	}
	report, err := script.Run(ctx)
	if err != nil {
		return tally, nil, infile.Error(path, err)
	}
	note(report, "as written")
	if asWritten {
		return tally, lines, nil
	}
	if report, err = script.RunOutlined(ctx, outline.Options{Exhaustive: true}); err != nil {
		return tally, nil, infile.Error(path, err)
	}
	note(report, "outlined")
	return tally, lines, nil
}

func printLines(w io.Writer, lines ...string) error {
	for _, line := range lines {
		if _, err := fmt.Fprintln(w, ir.Printable(line)); err != nil {
			return cannotWrite(stdio, err)
		}
	}
	return nil
}
