package main

// The main job's command line, and its course for a single module.

import (
	"context"
	"errors"
	"os"
	"slices"

	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"

	"github.com/spf13/cobra"
)

// A shrinkJob is the command line of the main job.
type shrinkJob struct {
	outlining outlineFlags
	side      sideFlags

	out, outDir       string
	inPlace           bool
	json, functionMap string
	verify, quiet     bool
}

func newShrinkCommand() *cobra.Command {
	job := new(shrinkJob)
	cmd := &cobra.Command{
		Use:   "wasm-outline IN -o OUT",
		Short: "Make a WebAssembly module smaller by moving repeated code into new functions",
		Long: `wasm-outline makes a linked WebAssembly module or component smaller by moving
repeated code into new functions, called helpers. Every run checks that the
output behaves as the input does, before it writes.

Run it after wasm-opt, wasm-bindgen and Asyncify, and before metering, hashing,
signing and compression. IN may be binary or text, OUT may be IN, and - is
standard input or output. A name that ends in .gz or .br is compressed.

With --in-place or --out-dir it takes several files, or folders to search. If
any module fails, none is written.

It exits 0 on success, 1 on an error and 3 when a check fails.`,
		Example: `  # Smaller, and about as fast as before
  wasm-outline app.wasm -o app.small.wasm

  # As small as it gets, in place
  wasm-outline app.wasm -o app.wasm -Oz --renumber

  # Every module of a web build
  wasm-outline dist --in-place

  # Nearly as small, with the hot code left alone
  wasm-outline app.wasm -o app.small.wasm --profile app.cpuprofile

  # Firmware for an interpreter, which has to fit its flash slot
  wasm-outline fw.wasm -o fw.small.wasm --target embedded --fit 64KiB

  # In a pipe
  wasm-opt -Oz app.wasm -o - | wasm-outline - -o - --objective gzip | gzip -9 > app.wasm.gz`,
		Args: job.checkArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if job.takesMany() {
				return job.runMany(cmd, args)
			}
			return job.runOne(cmd.Context(), args[0])
		},
		// Cobra offers the commands; files are wanted beside them.
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
	}
	flags := cmd.Flags()
	flags.StringVarP(&job.out, "output", "o", "", "write the module to `OUT`; as text if that ends in .wat")
	flags.BoolVar(&job.inPlace, "in-place", false, "replace each module under the paths given")
	flags.StringVar(&job.outDir, "out-dir", "", "write each module under the paths given to `DIR`")
	job.outlining.addTo(cmd)
	job.side.addTo(cmd)
	flags.BoolVar(&job.verify, "verify", false, "also run both modules in the interpreter, and exit 3 unless they agree")
	flags.StringVar(&job.functionMap, "function-map", "", "write each function's new index and each helper's sites to `FILE`")
	flags.StringVar(&job.json, "json", "", "write the summary to `FILE` as JSON")
	flags.BoolVarP(&job.quiet, "quiet", "q", false, "print nothing but errors")
	acceptWasmOptFlags(flags)
	return cmd
}

func (j *shrinkJob) takesMany() bool { return j.inPlace || j.outDir != "" }

func (j *shrinkJob) checkArgs(cmd *cobra.Command, args []string) error {
	switch {
	case j.inPlace && j.outDir != "", j.takesMany() && j.out != "":
		return errors.New("give only one of -o, --in-place and --out-dir")
	case j.outDir == stdio, j.outDir == "" && cmd.Flags().Changed("out-dir"):
		return errors.New("--out-dir needs the name of a folder")
	case j.takesMany() && len(args) == 0:
		return errors.New("missing the files or folders to outline")
	case j.takesMany() && slices.Contains(args, stdio):
		return errors.New("standard input has no name to be written under; use -o")
	case j.takesMany():
		return nil
	case len(args) > 0 && fspath.IsFolder(args[0]):
		return infile.Error(args[0], errors.New("it is a folder; use --in-place or --out-dir DIR"))
	case len(args) > 1 && fspath.IsFile(args[0]) && fspath.IsFile(args[1]):
		return usageError(cmd, "unexpected argument %q; several files need --in-place or --out-dir DIR", args[1])
	}
	if err := wantArgs("IN")(cmd, args); err != nil {
		return err
	}
	if j.out == "" {
		return usageError(cmd, "missing -o OUT, --in-place or --out-dir DIR")
	}
	return nil
}

func (j *shrinkJob) runOne(ctx context.Context, in string) error {
	run := &moduleRun{job: j, in: in, out: j.out}
	if err := run.prepare(neighbours{}); err != nil {
		return err
	}
	runs := []*moduleRun{run}
	if err := j.outlineAll(ctx, runs); err != nil {
		return err
	}
	// No folder was given, so no file that holds a digest is ours to change.
	_, notes, err := updateDigests(ctx, runs, nil)
	if err != nil {
		return err
	}
	run.summary.Notes = append(run.summary.Notes, notes...)
	summaryJSON, err := run.summary.json()
	if err != nil {
		return err
	}
	outputs := append([]output{{path: j.json, data: summaryJSON}}, run.outputs...)
	if err := writeOutputs(ctx, run.inputs(), outputs...); err != nil {
		return err
	}
	if !j.quiet {
		run.summary.print(os.Stderr, j.outlining.forFirmware())
	}
	return nil
}
