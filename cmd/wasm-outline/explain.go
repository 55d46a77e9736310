package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"wasm-outline/internal/display"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/site"
	"wasm-outline/ir"
	"wasm-outline/outline"
)

func newExplainCommand() *cobra.Command {
	var outlining outlineFlags
	var what outline.ExplainOptions
	top := countFlag{value: new(10)}
	cmd := &cobra.Command{
		Use:   "explain IN",
		Short: "Show the repeats that were found, and why each was taken or refused",
		Long: `explain outlines IN as the main job would with the same flags, and writes no
module. It lists the repeats that save most, says why the rest of the code stays,
and lists the refused repeats that promised most.`,
		Example: `  # Where the saving comes from, and what is left
  wasm-outline explain app.wasm -Oz

  # One function as symbols, and its code before and after
  wasm-outline explain app.wasm --func 'parse_*'`,
		Args: wantArgs("IN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			module, err := infile.Module(args[0])
			if err != nil {
				return err
			}
			opts, err := outlining.options(args[0], module)
			if err == nil && outlining.previous != "" {
				opts.Previous, err = infile.Binary(outlining.previous)
			}
			if err != nil {
				return err
			}
			what.Top = *top.value
			e, err := outline.Explain(cmd.Context(), module, opts, what)
			if miss, ok := errors.AsType[*outline.NoMatchError](err); ok && miss.Pattern == what.Func {
				return infile.Error(args[0], patternError("--func", err))
			} else if err != nil {
				return infile.Error(args[0], outlineError(err))
			}
			var report bytes.Buffer
			if what.Func != "" {
				printFunctions(&report, e)
			} else {
				printRepeats(&report, e)
			}
			return writeOutputs(cmd.Context(), nil, site.Output{Path: stdio, Data: report.Bytes()})
		},
	}
	cmd.Flags().Var(&top, "top", "list this many taken repeats, and as many refused ones")
	cmd.Flags().StringVar(&what.Func, "func", "", "show the functions with this `GLOB|INDEX` instead")
	outlining.addTo(cmd)
	return cmd
}

func printRepeats(w io.Writer, e *outline.Explanation) {
	fmt.Fprintf(w, "With %s at %s, the code goes from %s to %s bytes.\n",
		display.Plural(len(e.Helpers), "helper"), display.Plural(e.Sites, "site"),
		display.Comma(e.Before.Code), display.Comma(e.After.Code))
	printNotes(w, e.Notes)
	if len(e.Passes) > 0 {
		passes := display.Table{Left: []int{1}}
		passes.Add("bytes", "pass")
		for _, p := range e.Passes {
			passes.Add(display.Comma(p.Bytes), p.Name)
		}
		fmt.Fprint(w, "\nSaved by each pass, in the whole file\n\n", passes.Text())
	}
	if len(e.Taken) > 0 {
		fmt.Fprintln(w, "\nTaken")
	}
	for _, r := range e.Taken {
		fmt.Fprintf(w, "\n  %s (function %d) %s: %s sites in round %d, saving %s bytes\n",
			r.Helper.Name, r.Helper.Index, r.Signature, display.Comma(r.Sites), r.Round, display.Comma(r.Saving))
		printCode(w, r.Code, repeatLines)
	}

	fmt.Fprint(w, "\nLeft after the last round\n\n")
	left := display.Table{Left: []int{1, 2}}
	left.Add("bytes", "filter", "the code")
	for _, r := range e.Remaining {
		left.Add(display.Comma(r.Bytes), r.Reason.Filter, r.Reason.Text)
	}
	fmt.Fprint(w, left.Text())

	if len(e.Refused) > 0 {
		fmt.Fprintln(w, "\nRefused")
	}
	for _, r := range e.Refused {
		fmt.Fprintf(w, "\n  %s sites, at best %s bytes; %s filter: it %s\n",
			display.Comma(r.Sites), display.Comma(r.Saving), r.Reason.Filter, r.Reason.Text)
		printCode(w, r.Code, repeatLines)
	}
}

func printFunctions(w io.Writer, e *outline.Explanation) {
	for i, f := range e.Functions {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "Function %d", f.Index)
		if f.Name != "" {
			fmt.Fprintf(w, " (%s)", ir.Printable(f.Name))
		}
		fmt.Fprintf(w, ", saving %s bytes\n\nSymbols\n", display.Comma(e.Savings[f.Index]))
		for _, s := range f.Symbols {
			number := fmt.Sprint(s.Number)
			if s.Separator {
				number = "#" + number
			}
			fmt.Fprintf(w, "  %6s  %s\n", number, s.Text)
		}
		fmt.Fprintln(w, "\nBefore")
		printCode(w, f.Before, len(f.Before))
		fmt.Fprintln(w, "\nAfter")
		printCode(w, f.After, len(f.After))
	}
}

// repeatLines is how much of a repeat is shown.
const repeatLines = 24

func printCode(w io.Writer, code []string, most int) {
	for _, line := range code[:min(len(code), most)] {
		fmt.Fprintf(w, "      %s\n", line)
	}
	if len(code) > most {
		fmt.Fprintf(w, "      ... and %s more\n", display.Comma(len(code)-most))
	}
}
