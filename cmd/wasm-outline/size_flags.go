package main

// What size and diff share: loading a report, their flags, and their output.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"wasm-outline/ir/size"
	"wasm-outline/ir/size/report"
)

// A reportSource is a module or a saved report, and the files that name its functions.
type reportSource struct {
	path, symbols, functionMap string
}

func (s reportSource) files() []string { return []string{s.path, s.symbols, s.functionMap} }

// read returns the module's bytes, or else the report that was saved.
func (s reportSource) read() (module []byte, saved *size.Report, err error) {
	data, err := readChecked(s.path, func(path string, head []byte) error {
		if isSavedReport(path, head) {
			return nil
		}
		return beginsModule(path, head)
	})
	if err != nil {
		return nil, nil, err
	}
	if !isSavedReport(s.path, data) {
		module, err = asBinary(s.path, data)
		return module, nil, err
	}
	if s.symbols != "" || s.functionMap != "" {
		return nil, nil, fileError(s.path, errors.New("a saved report has its names already; give symbols and function maps when it is saved"))
	}
	saved, err = size.Read(data)
	return nil, saved, fileError(s.path, err)
}

func isSavedReport(path string, data []byte) bool {
	return !isBinary(data) && (size.IsSaved(data) || strings.EqualFold(filepath.Ext(path), ".json"))
}

func (s reportSource) analyze(ctx context.Context, module []byte, brotli bool) (*size.Report, error) {
	opts := size.Options{Brotli: brotli}
	if s.symbols != "" {
		data, err := readSymbolFile(s.symbols)
		if err != nil {
			return nil, err
		}
		if opts.Symbols, err = size.ReadSymbols(data); err != nil {
			return nil, fileError(s.symbols, err)
		}
	}
	if s.functionMap != "" {
		var err error
		if opts.Outlined, err = readOutlined(s.functionMap); err != nil {
			return nil, err
		}
	}
	// Brotli takes a second or two for each megabyte, in silence.
	if brotli && len(module) > 4<<20 && isTerminal(os.Stderr) {
		fmt.Fprintln(os.Stderr, "measuring the brotli size, which is slow; --no-brotli leaves it out")
	}
	r, err := size.Analyze(ctx, module, opts)
	if err != nil {
		return nil, fileError(s.path, err)
	}
	// Without its folder, a report is the same wherever it was made.
	r.File = filepath.Base(inputName(s.path))
	return r, nil
}

func readOutlined(path string) ([]size.Outlined, error) {
	stored, err := readFunctionMap(path)
	if err != nil {
		return nil, err
	}
	outlined := make([]size.Outlined, len(stored.Modules))
	for i, m := range stored.Modules {
		outlined[i].Funcs = m.Functions
		for _, h := range m.Helpers {
			outlined[i].Helpers = append(outlined[i].Helpers, h.Index)
		}
	}
	return outlined, nil
}

// A budgetFlag adds to a list of budgets each time that it is given.
type budgetFlag struct {
	list   *[]size.Budget
	growth bool
}

func (f budgetFlag) Type() string { return "[PART=]SIZE" }

func (f budgetFlag) String() string { return "" }

func (f budgetFlag) Set(s string) error {
	b, err := size.ParseBudget(s, f.growth)
	*f.list = append(*f.list, b)
	return err
}

// groupWord is a place in the list of words that --group-by takes.
type groupWord uint8

type reportFlags struct {
	out              string
	format           report.Format
	top              countFlag
	groupBy          groupWord
	metric           size.Metric
	budgets          []size.Budget
	brotli, noBrotli bool
}

func (f *reportFlags) addTo(cmd *cobra.Command, brotliByDefault bool) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.out, "output", "o", stdio, "write the report to `FILE`")
	addChoiceFlag(cmd, &f.format, "format", "f", "the format, which otherwise follows the output's extension", "text", "json", "csv", "markdown", "html")
	flags.VarP(&f.top, "top", "n", "list N rows in each table, and sum the rest; 0 lists all")
	addChoiceFlag(cmd, &f.groupBy, "group-by", "", "put groups of functions first; the first three mean the same",
		"crate", "namespace", "package", "scope", "generic")
	flags.BoolVar(&f.brotli, "brotli", brotliByDefault, "measure the brotli size too, which is slow")
	flags.BoolVar(&f.noBrotli, "no-brotli", false, "leave the brotli size out")
	addChoiceFlag(cmd, &f.metric, "metric", "", "the size that budgets on the whole file apply to", "raw", "gzip", "brotli", "code")
	flags.Var(budgetFlag{&f.budgets, false}, "max-size", "exit 3 if the file, or a section or group, is larger; may be repeated")
}

// prepare settles the flags that depend on others, and fails before any work is done.
func (f *reportFlags) prepare(cmd *cobra.Command, inputs []string) error {
	if i := slices.Index(inputs, stdio); i >= 0 && slices.Contains(inputs[i+1:], stdio) {
		return errors.New("only one file can come from standard input")
	}
	if f.out == "" {
		return errors.New("--output needs the name of a file")
	}
	if f.metric == size.BrotliMetric && f.noBrotli {
		return errors.New("--metric brotli cannot go with --no-brotli")
	}
	f.brotli = (f.brotli || f.metric == size.BrotliMetric) && !f.noBrotli
	for i := range f.budgets {
		f.budgets[i].Metric = f.metric
	}
	if !cmd.Flags().Changed("format") {
		f.format = map[string]report.Format{
			".json": report.JSON, ".csv": report.CSV, ".md": report.Markdown, ".markdown": report.Markdown, ".html": report.HTML, ".htm": report.HTML,
		}[strings.ToLower(filepath.Ext(f.out))]
	}
	return checkOutputs(inputs, output{path: f.out})
}

func (f *reportFlags) options(cmd *cobra.Command, verdicts []size.Verdict) report.Options {
	opts := report.Options{Format: f.format, Verdicts: verdicts}
	if n := f.top.value; n != nil {
		if opts.Top = *n; *n == 0 {
			opts.Top = report.All
		}
	}
	if cmd.Flags().Changed("group-by") {
		opts.GroupBy = &[]size.Grouping{size.ByUnit, size.ByUnit, size.ByUnit, size.ByScope, size.ByGeneric}[f.groupBy]
	}
	if f.out == stdio && isTerminal(os.Stdout) {
		opts.Width, _, _ = term.GetSize(int(os.Stdout.Fd()))
	}
	return opts
}

// finish writes the report, and only then fails for a budget that was breached.
func (f *reportFlags) finish(cmd *cobra.Command, inputs []string, verdicts []size.Verdict, render func(io.Writer, report.Options) error) error {
	var text bytes.Buffer
	if err := render(&text, f.options(cmd, verdicts)); err != nil {
		return err
	}
	if err := writeOutputs(cmd.Context(), inputs, output{path: f.out, data: text.Bytes()}); err != nil {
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
