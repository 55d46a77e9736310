package main

// The flags that size and diff share, and their outputs.

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"wasm-outline/internal/site"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/report"
)

// The words of --group-by are in the order of size.Grouping, after so many more for the first.
const unitSynonyms = 2

type reportFlags struct {
	outs             []string
	format           report.Format
	top              countFlag
	groupBy          size.Grouping // as a place among the flag's words
	limits           budgetFlags
	why              string
	data             bool
	brotli, noBrotli bool

	targets []reportTarget // from prepare
}

// A reportTarget is one place to write the report to.
type reportTarget struct {
	path   string
	format report.Format
}

func (f *reportFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&f.outs, "output", "o", nil,
		"write the report to `FILE` and not to standard output, which is -; may be repeated")
	addChoiceFlag(cmd, &f.format, "format", "f", "the format, which otherwise follows the output's extension",
		"text", "json", "csv", "markdown", "html")
	flags.VarP(&f.top, "top", "n", "list N rows in each table, and sum the rest; 0 lists all")
	addChoiceFlag(cmd, &f.groupBy, "group-by", "", "put groups of functions first; the first three mean the same",
		"crate", "namespace", "package", "scope", "generic", "file", "folder")
	flags.BoolVar(&f.data, "data", false, "put the strings and other pieces of the data first")
	flags.BoolVar(&f.brotli, "brotli", false,
		"measure the brotli size, which is slow, even if no budget or saved report needs it")
	flags.BoolVar(&f.noBrotli, "no-brotli", false, "leave the brotli size out")
	f.limits.addTo(cmd)
}

// prepare settles the flags that depend on others. saves says whether JSON from
// this command is a saved report, whose brotli size a later budget may need.
func (f *reportFlags) prepare(cmd *cobra.Command, saves bool) error {
	if err := cmp.Or(f.limits.settle(), f.chooseFormats(cmd.Flags().Changed("format"))); err != nil {
		return err
	}
	needed := f.limits.needs(size.BrotliMetric)
	switch {
	case cmd.Flags().Changed("why") && f.why == "":
		return errors.New("--why needs the name of a function")
	case f.noBrotli && f.brotli:
		return errors.New("--brotli cannot go with --no-brotli")
	case f.noBrotli && needed:
		return errors.New("the metric brotli cannot go with --no-brotli")
	}
	declined := f.noBrotli || cmd.Flags().Changed("brotli") && !f.brotli
	f.brotli = f.brotli || needed || saves && f.writes(report.JSON) && !declined
	return nil
}

// measures says what the outputs and the budgets need. JSON and the page always
// have the shares of the gzip size, as whoever opens them may want those.
func (f *reportFlags) measures() size.Options {
	shares := f.writes(report.JSON) || f.writes(report.HTML) || f.limits.needs(size.GzipMetric)
	return size.Options{Brotli: f.brotli, GzipShares: shares}
}

func (f *reportFlags) writes(format report.Format) bool {
	return slices.ContainsFunc(f.targets, func(t reportTarget) bool { return t.format == format })
}

// chooseFormats gives each output the format of its extension. --format
// overrides that for a lone output. Among several, it is for those whose names say nothing.
func (f *reportFlags) chooseFormats(formatGiven bool) error {
	if len(f.outs) == 0 {
		f.outs = []string{stdio}
	}
	var paths []string
	for _, path := range f.outs {
		if path == "" {
			return errors.New("--output needs the name of a file")
		}
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		format, known := report.FormatOf(path)
		if !known || formatGiven && len(paths) == 1 {
			format = f.format
		}
		f.targets = append(f.targets, reportTarget{path, format})
	}
	if formatGiven && !f.writes(f.format) {
		return errors.New("--format applies to none of the outputs, whose extensions choose theirs; " +
			"add -o - for standard output")
	}
	return nil
}

// checkFiles fails before any work is done if the inputs or outputs get in each other's way.
func (f *reportFlags) checkFiles(inputs []string) error {
	if i := slices.Index(inputs, stdio); i >= 0 && slices.Contains(inputs[i+1:], stdio) {
		return errors.New("only one file can come from standard input")
	}
	outputs := make([]site.Output, len(f.targets))
	for i, target := range f.targets {
		outputs[i].Path = target.path
	}
	return checkOutputs(inputs, outputs...)
}

func (f *reportFlags) options(cmd *cobra.Command, target reportTarget, verdicts []size.Verdict) report.Options {
	opts := report.Options{Format: target.format, Verdicts: verdicts, Data: f.data}
	if f.limits.chose(size.GzipMetric) {
		opts.Metric = size.GzipMetric
	}
	switch n := f.top.value; {
	case n == nil:
	case *n == 0:
		opts.Top = report.All
	default:
		opts.Top = *n
	}
	if cmd.Flags().Changed("group-by") {
		opts.GroupBy = new(max(f.groupBy, unitSynonyms) - unitSynonyms)
	}
	if target.path == stdio && isTerminal(os.Stdout) {
		opts.Width, _, _ = term.GetSize(int(os.Stdout.Fd()))
	}
	return opts
}

// finish writes every output, and only then fails for a budget that was breached.
func (f *reportFlags) finish(
	cmd *cobra.Command, inputs []string, verdicts []size.Verdict, render func(io.Writer, report.Options) error,
) error {
	outputs := make([]site.Output, len(f.targets))
	for i, target := range f.targets {
		var text bytes.Buffer
		if err := render(&text, f.options(cmd, target, verdicts)); err != nil {
			return err
		}
		outputs[i] = site.Output{Path: target.path, Data: text.Bytes()}
	}
	if err := writeOutputs(cmd.Context(), inputs, outputs...); err != nil {
		return err
	}
	var breaches []string
	for _, v := range verdicts {
		if !v.Passed {
			breaches = append(breaches, v.String())
		}
	}
	if breaches == nil {
		return nil
	}
	return checkFailed(errors.New(strings.Join(breaches, "; ")))
}

// wantArgsAndMore is wantArgs, but the last argument may be given several times.
func wantArgsAndMore(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		return wantArgs(names...)(cmd, args[:min(len(args), len(names))])
	}
}
