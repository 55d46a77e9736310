package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"wasm-outline/cmd/internal/wast"
	"wasm-outline/internal/display"
	"wasm-outline/internal/infile"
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
			return runScripts(cmd.Context(), paths, asWritten, quiet)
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
	return fmt.Sprintf("%s, %s, %s", display.Plural(t.assertions, "assertion"),
		display.Plural(t.helpers, "helper"), display.Plural(t.failures, "failure"))
}

func runScripts(ctx context.Context, paths []string, asWritten, quiet bool) error {
	var total scriptTally
	failed := 0
	for i, path := range paths {
		var lines bytes.Buffer
		tally, err := runScript(ctx, &lines, path, asWritten)
		if err != nil {
			return err
		}
		total.assertions += tally.assertions
		total.helpers += tally.helpers
		total.failures += tally.failures
		failed += min(1, tally.failures)
		if !quiet {
			printLine(&lines, "%s: %s", infile.Name(path), tally)
		}
		if !quiet && i > 0 && i == len(paths)-1 {
			printLine(&lines, "%d scripts: %s", len(paths), total)
		}
		if _, err := lines.WriteTo(os.Stdout); err != nil {
			return cannotWrite(stdio, err)
		}
	}
	if failed > 0 {
		return checkFailed(fmt.Errorf("%d of %s failed", failed, display.Plural(len(paths), "script")))
	}
	return nil
}

// runScript writes a line for each failure.
func runScript(ctx context.Context, w io.Writer, path string, asWritten bool) (tally scriptTally, _ error) {
	src, err := infile.Read(path)
	if err != nil {
		return tally, err
	}
	script, err := wast.Parse(src)
	if len(src) == 0 { // as a failed step leaves it, and it would pass
		err = errors.New("the file is empty")
	} else if infile.IsBinary(src) {
		err = errors.New("it is a binary module, not a script")
	}
	run := func(name string, opts *outline.Options) {
		var report *wast.Report
		if report, err = script.Run(ctx, opts); err == nil {
			tally = scriptTally{report.Assertions, report.Helpers, tally.failures + len(report.Failures)}
			for _, f := range report.Failures {
				printLine(w, "%s:%d: %s: %v", infile.Name(path), f.Line, name, f.Err)
			}
		}
	}
	if err == nil {
		run("as written", nil)
	}
	if err == nil && !asWritten {
		run("outlined", &outline.Options{Exhaustive: true})
	}
	return tally, infile.Error(path, err)
}
