package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wasm-outline/internal/display"
	"wasm-outline/internal/infile"
	"wasm-outline/outline"
	"wasm-outline/outline/verify"
)

func newVerifyCommand() *cobra.Command {
	var mapPath string
	seed, effort := countFlag{new(0)}, countFlag{new(1)}
	var quiet bool
	cmd := &cobra.Command{
		Use:   "verify A B",
		Short: "Run two modules side by side, and compare what they do",
		Long: `Run two modules side by side in the interpreter, and compare what they do.

The start function and the exports are called with seeded arguments, and imports
are stubs with seeded answers. Results, traps, exceptions, memories, globals,
tables and the sequence of import calls must be the same. Where one module is an
outlined form of the other, each function that changed is also called directly.
Of two components, the core modules are compared in pairs.

A call that runs out of fuel or stack is set aside. The exit code is 3 on a
difference, and also if no call got far enough to compare: one that traps before
the changed code has any effect is no evidence.`,
		Example: `  wasm-outline verify app.wasm small.wasm
  wasm-outline verify app.wasm small.wasm --seed 7 --effort 10
  wasm-outline verify app.wasm renumbered.wasm --function-map functions.json`,
		Args: wantArgs("A", "B"),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts := verify.Options{Seed: uint64(*seed.value), Effort: *effort.value}
			opts.Names = [2]string{infile.Name(args[0]), infile.Name(args[1])}
			if opts.Effort < 1 || opts.Effort > verify.MaxEffort {
				return fmt.Errorf("--effort must be from 1 to %s", display.Comma(verify.MaxEffort))
			}
			report, err := runVerify(cmd, args, mapPath, opts)
			if err != nil {
				return err
			}
			if report.Difference != nil {
				printDifference(cmd.OutOrStdout(), report.Difference)
			} else if !quiet && report.Err() == nil {
				printAgreement(cmd.OutOrStdout(), report)
			}
			return checkFailed(report.Err())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&mapPath, "function-map", "", "pair the functions as `FILE`, from the run that made B, says")
	flags.Var(&seed, "seed", "pick other arguments and answers")
	flags.Var(&effort, "effort", "do N times the work")
	flags.BoolVarP(&quiet, "quiet", "q", false, "print nothing where the modules agree")
	return cmd
}

func runVerify(cmd *cobra.Command, paths []string, mapPath string, opts verify.Options) (*verify.Report, error) {
	isFile := func(path string) bool { return path != stdio }
	if piped := slices.DeleteFunc([]string{paths[0], paths[1], mapPath}, isFile); len(piped) > 1 {
		return nil, errors.New("only one file can come from standard input")
	}
	a, err := infile.Module(paths[0])
	if err != nil {
		return nil, err
	}
	b, err := infile.Module(paths[1])
	if err != nil {
		return nil, err
	}
	if mapPath != "" {
		if opts.Funcs, err = readNewIndices(mapPath); err != nil {
			return nil, err
		}
	}
	progress, wipe := showProgress()
	defer wipe()
	if progress != nil {
		opts.Progress = func(done float64) { progress("verify", done) }
	}
	report, err := verify.Compare(cmd.Context(), a, b, opts)
	if errors.Is(err, verify.ErrFuncs) {
		err = infile.Error(mapPath, err)
	}
	return report, err
}

func readNewIndices(path string) ([]uint32, error) {
	stored, err := readFunctionMap(path)
	if err != nil {
		return nil, err
	}
	funcs := []uint32{}
	for _, m := range stored.Modules {
		funcs = append(funcs, m.Functions...)
	}
	return funcs, nil
}

func printAgreement(w io.Writer, r *verify.Report) {
	fmt.Fprintf(w, "no difference in %s, of which %s trapped\n",
		display.Plural(r.Compared, "call"), display.Comma(r.Trapped))
	for _, line := range []struct {
		noun string
		verify.Share
	}{{"exports", r.Exports}, {"changed functions", r.Changed}, {"helpers", r.Helpers}} {
		if line.Total > 0 {
			fmt.Fprintf(w, "%s that ran: %s of %s (%d%%)\n",
				line.noun, display.Comma(line.Ran), display.Comma(line.Total), 100*line.Ran/line.Total)
		}
	}
	if r.Unfinished > 0 {
		fmt.Fprintf(w, "set aside: %s that reached a limit\n", display.Plural(r.Unfinished, "call"))
	}
	if r.OneSided > 0 {
		fmt.Fprintf(w, "warning: %s of those ended in one module, and ran out of fuel or stack in the other\n",
			display.Comma(r.OneSided))
	}
	printNotes(w, r.Notes)
}

func printDifference(w io.Writer, d *verify.Difference) {
	printLine(w, "%s differs", strings.TrimPrefix(d.Module+": "+d.What, ": "))
	for i, name := range d.Names {
		printLine(w, "  in %s: %s", name, d.Found[i])
	}
	if len(d.Calls) == 0 {
		return
	}
	printLine(w, "to reproduce it, make these calls on a new instance, "+
		"whose imports answer zero unless it says otherwise:")
	for _, call := range d.Calls {
		printLine(w, "  %s", call)
		for _, setup := range call.Setup {
			printLine(w, "    where %s", setup)
		}
	}
}

func readFunctionMap(path string) (*outline.FunctionMap, error) {
	data, err := infile.Read(path)
	if err != nil {
		return nil, err
	}
	stored, err := outline.ReadFunctionMap(data)
	return stored, infile.Error(path, err)
}
